#include "slots.hpp"

#include <fmt/format.h>
#include <mpi.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <sstream>
#include <string_view>

#include "system.hpp"

namespace farm {
namespace {

/// With room for every processor that this host may have.
std::vector<cpu_set_t> empty_mask() {
  return std::vector<cpu_set_t>(sysconf(_SC_NPROCESSORS_CONF) / CPU_SETSIZE + 1);
}

Slot resources_of_rank() {
  Slot all;
  std::vector<cpu_set_t> mask = empty_mask();
  const std::size_t bytes = std::span(mask).size_bytes();
  sched_getaffinity(0, bytes, mask.data());
  for (int core = 0; core < std::ssize(mask) * CPU_SETSIZE; ++core) {
    if (CPU_ISSET_S(core, bytes, mask.data())) all.cores.push_back(core);
  }
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  std::istringstream names(visible != nullptr ? visible : "");
  for (std::string name; std::getline(names, name, ',');) all.gpus.push_back(name);
  return all;
}

// The command line is parsed, and a bad value refused, only once there is a Runtime.
std::int64_t peek_at_flag(std::span<char* const> arguments, const std::string& flag) {
  double value = 0;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    if (word.starts_with(flag + '=')) value = std::atof(arguments[i] + flag.size() + 1);
    if (arguments[i - 1] == flag) value = std::atof(arguments[i]);
  }
  return value >= 1 && value < 1e9 ? static_cast<std::int64_t>(value) : 0;
}

std::int64_t jobs_that_fit(const Slot& all, JobNeeds needs) {
  const std::int64_t by_cores = std::ssize(all.cores) / std::max<std::int64_t>(needs.cores, 1);
  return needs.gpus > 0 ? std::min(by_cores, std::ssize(all.gpus) / needs.gpus) : by_cores;
}

/// What the host's ranks have given to their workers.
class HostAllocation {
 public:
  /// Each rank in turn receives it from the one before, and passes it on.
  HostAllocation() {
    // By name, since under Slurm's PMIx, Open MPI may not know which ranks share a host.
    const auto colour = static_cast<int>(std::hash<std::string>{}(cli::host_name()) % INT_MAX);
    MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &host_);
    MPI_Comm_rank(host_, &rank_);
    if (rank_ == 0) return;
    MPI_Status status;
    MPI_Probe(rank_ - 1, 0, host_, &status);
    int size = 0;
    MPI_Get_count(&status, MPI_CHAR, &size);
    lines_.resize(size);
    MPI_Recv(lines_.data(), size, MPI_CHAR, rank_ - 1, 0, host_, MPI_STATUS_IGNORE);
  }
  HostAllocation(const HostAllocation&) = delete;
  HostAllocation& operator=(const HostAllocation&) = delete;
  ~HostAllocation() {
    int ranks = 0;
    MPI_Comm_size(host_, &ranks);
    if (rank_ + 1 < ranks)
      MPI_Send(lines_.data(), int(lines_.size()), MPI_CHAR, rank_ + 1, 0, host_);
    MPI_Comm_free(&host_);
  }

  /// The first `count` of `all` that are still free.
  template <class T>
  std::vector<T> take(const std::vector<T>& all, std::int64_t count, std::string_view kind) {
    std::vector<T> own;
    for (const T& one : all) {
      const std::string line = fmt::format("{} {} {}\n", cli::host_name(), kind, one);
      if (std::ssize(own) == count || lines_.find(line) != lines_.npos) continue;
      lines_ += line;
      own.push_back(one);
    }
    if (std::ssize(own) == count) return own;
    throw std::runtime_error(
        fmt::format("{} has too few {} to give each worker {} of its own; ask for less, or start "
                    "fewer ranks or threads",
                    cli::host_name(), kind, count));
  }

 private:
  MPI_Comm host_ = MPI_COMM_NULL;
  int rank_ = 0;
  std::string lines_;
};

}  // namespace

Slots::Slots(std::span<char* const> arguments) : all_(resources_of_rank()) {
  const JobNeeds needs{peek_at_flag(arguments, "--cores-per-job"),
                       peek_at_flag(arguments, "--gpus-per-job")};
  if (needs.cores == 0 && needs.gpus == 0) return;
  const std::int64_t jobs = std::max<std::int64_t>(jobs_that_fit(all_, needs), 1);
  confine(0, {all_.cores.begin(), all_.cores.begin() + jobs});
}

std::vector<Slot> Slots::assign(JobNeeds needs, int workers) const {
  std::vector<Slot> slots(workers);
  if (needs.cores == 0 && needs.gpus == 0) return slots;
  HostAllocation allocation;
  if (needs.gpus > 0 && all_.gpus.empty()) {
    throw std::runtime_error(
        fmt::format("--gpus-per-job shares out CUDA_VISIBLE_DEVICES, which is not set on {}",
                    cli::host_name()));
  }
  if (needs.cores == 0)
    needs.cores = std::ssize(all_.cores) / std::max<std::int64_t>(jobs_that_fit(all_, needs), 1);
  for (Slot& slot : slots) {
    slot.gpus = allocation.take(all_.gpus, needs.gpus, "GPUs");
    slot.cores = allocation.take(all_.cores, needs.cores, "cores");
  }
  return slots;
}

void confine(pid_t process, const std::vector<int>& cores) {
  std::vector<cpu_set_t> mask = empty_mask();
  const std::size_t bytes = std::span(mask).size_bytes();
  for (const int core : cores) CPU_SET_S(core, bytes, mask.data());
  cli::checked(sched_setaffinity(process, bytes, mask.data()), "cannot choose a process's cores");
}

}  // namespace farm
