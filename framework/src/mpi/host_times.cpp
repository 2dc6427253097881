#include "host_times.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <random>

namespace rivno::detail {

HostTimes::HostTimes(const Communicator& comm) : rank_(comm.rank()) {
  const std::size_t bytes = comm.size() * sizeof(Wait);
  std::random_device random;
  const std::uint64_t number = std::uint64_t{random()} << 32 | random();
  const std::string name = fmt::format("/rivno-{:x}", comm.all_gather(number).front());
  int file = rank_ == 0 ? shm_open(name.c_str(), O_CREAT | O_EXCL | O_RDWR, 0600) : -1;
  const bool is_made = file >= 0 && posix_fallocate(file, 0, static_cast<off_t>(bytes)) == 0;
  if (comm.all_gather(int{is_made}).front() != 0) {
    if (rank_ > 0) file = shm_open(name.c_str(), O_RDWR, 0);
    void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory != MAP_FAILED) waits_ = {static_cast<Wait*>(memory), std::size_t(comm.size())};
  }
  comm.barrier();
  if (file < 0) return;
  close(file);
  if (rank_ == 0) shm_unlink(name.c_str());
}

HostTimes::~HostTimes() {
  if (!waits_.empty()) munmap(waits_.data(), waits_.size_bytes());
}

// `since` only rises, and is written first and read last, so a reader never sees too long a wait.
void HostTimes::note(double since, double now, bool has_ended) {
  if (waits_.empty()) return;
  waits_[rank_].since = since;
  waits_[rank_].until = now;
  waits_[rank_].has_ended = has_ended;
}

std::optional<int> HostTimes::first_rank(bool has_ended) const {
  const auto first =
      std::ranges::find_if(waits_, [&](const Wait& wait) { return wait.has_ended == has_ended; });
  return first == waits_.end() ? std::nullopt : std::optional(int(first - waits_.begin()));
}

std::optional<int> HostTimes::deadlock(double seconds) const {
  double since = 0;
  double until = std::numeric_limits<double>::infinity();
  for (const Wait& wait : waits_) {
    until = std::min(until, wait.until.load());
    since = std::max(since, wait.since.load());
  }
  return until - since >= seconds ? first_rank(false) : std::nullopt;
}

}  // namespace rivno::detail
