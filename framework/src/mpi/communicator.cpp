#include "communicator.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <rivno/error.hpp>
#include <utility>

#include "base/clock.hpp"
#include "base/flush.hpp"
#include "base/loaded_objects.hpp"
#include "monitor_link.hpp"

namespace rivno::detail {
namespace {

/// Ends with a null, and has one size on all ranks, so that it can be gathered.
using ProcessorName = std::array<char, MPI_MAX_PROCESSOR_NAME + 1>;

std::atomic<pid_t> process_of_rank = 0;

void wait_for_request(MPI_Request& request) {
  for (const Backoff backoff(200e-6); !test(request);) backoff.pause();
}

template <class Start>
void complete(const Start& start) {
  MPI_Request request = MPI_REQUEST_NULL;
  start(&request);
  wait_for_request(request);
}

}  // namespace

bool test(MPI_Request& request) {
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

void exit_if_forked_child(const char* call, int status) {
  if (process_of_rank == 0 || process_of_rank == getpid()) return;
  std::cerr << "rivno: a forked child called " + std::string(call) +
                   ", which ends only that child\n";
  flush_output();
  _exit(status);
}

// MPI_Finalize first deletes the attributes of MPI_COMM_SELF.
void call_in_finalize(void (*step)()) {
  keep_own_code_loaded();
  process_of_rank = getpid();
  const auto on_delete = [](MPI_Comm, int, void* attribute, void*) {
    exit_if_forked_child("MPI_Finalize", EXIT_FAILURE);
    reinterpret_cast<void (*)()>(attribute)();
    return int{MPI_SUCCESS};
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, reinterpret_cast<void*>(step));
  MPI_Comm_free_keyval(&key);
}

bool is_finalized() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0;
}

bool is_mpi_running() {
  int initialized = 0;
  MPI_Initialized(&initialized);
  return initialized != 0 && !is_finalized();
}

int rank_in_world() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int ranks_in_world() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

std::string processor_name() {
  ProcessorName name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  return name.data();
}

Communicator Communicator::duplicate(MPI_Comm original) {
  int is_inter = 0;
  MPI_Comm_test_inter(original, &is_inter);
  if (is_inter != 0) throw Error("Rivno cannot work on an intercommunicator");
  MPI_Comm copy = MPI_COMM_NULL;
  complete([&](MPI_Request* request) { MPI_Comm_idup(original, &copy, request); });
  return Communicator(copy);
}

Communicator::Communicator(MPI_Comm owned) : comm_(owned) {
  // No call here checks its status, and the program may have chosen MPI_ERRORS_RETURN.
  MPI_Comm_set_errhandler(comm_, fatal_error_handler());
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
}

Communicator::Communicator(Communicator&& other) noexcept
    : comm_(std::exchange(other.comm_, MPI_COMM_NULL)), rank_(other.rank_), size_(other.size_) {}

Communicator::~Communicator() {
  if (comm_ != MPI_COMM_NULL) MPI_Comm_free(&comm_);
}

int Communicator::first_rank_on_host() const {
  if (first_rank_on_host_ >= 0) return first_rank_on_host_;
  MPI_Comm shared = MPI_COMM_NULL;
  MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &shared);
  return first_rank_on_host_ = Communicator(shared).all_gather(rank_).front();
}

void Communicator::broadcast(Bytes& bytes, std::size_t part_bytes) const {
  std::uint64_t size = bytes.size();
  complete([&](MPI_Request* request) { MPI_Ibcast(&size, 1, MPI_UINT64_T, 0, comm_, request); });
  bytes.resize(size);
  for (std::size_t at = 0; at < size; at += part_bytes) {
    const int count = static_cast<int>(std::min(part_bytes, bytes.size() - at));
    complete([&](MPI_Request* request) {
      MPI_Ibcast(bytes.data() + at, count, MPI_BYTE, 0, comm_, request);
    });
  }
}

void Communicator::barrier() const {
  complete([&](MPI_Request* request) { MPI_Ibarrier(comm_, request); });
}

std::vector<std::string> Communicator::all_gather_names(std::string_view own) const {
  ProcessorName padded{};
  own.copy(padded.data(), padded.size() - 1);
  std::vector<std::string> names;
  for (const ProcessorName& name : all_gather(padded)) names.emplace_back(name.data());
  return names;
}

void Communicator::gather_bytes(const void* mine, int size, void* all) const {
  complete([&](MPI_Request* request) {
    MPI_Iallgather(mine, size, MPI_BYTE, all, size, MPI_BYTE, comm_, request);
  });
}

}  // namespace rivno::detail
