// Counts a rank's traffic while it runs. Each thread has its own counters, so a send takes no lock.
#pragma once

#include <pthread.h>

#include <atomic>
#include <ctime>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "communicator.hpp"
#include "tally.hpp"

namespace tracer {

struct ThreadState {
  explicit ThreadState(std::int64_t step_ns) : tallies(step_ns) {}

  Tallies tallies;
  /// A cache, valid until any communicator is freed, since MPI may then reuse its handle.
  std::unordered_map<MPI_Comm, Communicator*> known;
  std::uint64_t frees_seen = 0;
  /// When a thread ends, the next new thread reuses its state.
  std::atomic<bool> in_use = true;
};

/// What each start of a persistent request sends. It may outlive its communicator and datatype.
struct Transmission {
  struct Message {
    int to;
    std::uint64_t bytes;
  };

  Kind kind = Kind::point_to_point;
  std::vector<Message> messages;
  std::uint64_t bytes = 0;
  std::uint64_t starts = 0;
};

/// It is never destroyed, since a program may finalise MPI as it exits.
class Recorder {
 public:
  Recorder();

  ThreadState& thread_state() { return own_state_ != nullptr ? *own_state_ : register_thread(); }

  Communicator& communicator(ThreadState& thread, MPI_Comm comm) {
    if (thread.frees_seen == frees_.load(std::memory_order_acquire)) {
      if (const auto found = thread.known.find(comm); found != thread.known.end()) {
        return *found->second;
      }
    }
    return find_or_add(thread, comm);
  }

  /// Since the start. The kernel's tick is coarse, but several times cheaper than the exact time.
  [[nodiscard]] std::int64_t now_ns() const { return read_clock(clock_gettime) - start_ns_; }

  void add_persistent(MPI_Request request, Transmission transmission);
  /// Open MPI may give a request a new handle as it starts.
  void start(int count, const MPI_Request* before, const MPI_Request* after);
  void remove_persistent(MPI_Request request);

  /// The sum over all threads. No other thread may be calling MPI.
  Tallies close();

 private:
  static std::int64_t read_clock(int (*function)(clockid_t, timespec*)) {
    timespec time{};
    function(CLOCK_MONOTONIC_COARSE, &time);
    return time.tv_sec * std::int64_t{1'000'000'000} + time.tv_nsec;
  }

  ThreadState& register_thread();
  Communicator& find_or_add(ThreadState& thread, MPI_Comm comm);
  void on_communicator_freed(MPI_Comm comm);
  void count_starts(const Transmission& transmission);

  static inline thread_local ThreadState* own_state_ = nullptr;

  const std::int64_t start_ns_ = read_clock(clock_gettime);
  const std::int64_t tick_ns_ = read_clock(clock_getres);
  MPI_Group world_{};
  int attribute_key_ = 0;
  pthread_key_t thread_key_{};
  std::atomic<std::uint64_t> frees_ = 0;

  /// MPI may hold a lock of its own when it calls back, so no MPI call is made under this one.
  std::mutex mutex_;
  std::list<ThreadState> threads_;
  std::unordered_map<MPI_Comm, std::unique_ptr<Communicator>> communicators_;
  std::unordered_map<MPI_Request, Transmission> persistent_;
  Tallies totals_{tick_ns_};
};

/// Set between `MPI_Init` and `MPI_Finalize`, in a process that is traced.
inline std::atomic<Recorder*> recorder = nullptr;

/// Keeps an attribute from passing to a communicator's duplicate.
inline int never_copy(MPI_Comm, int, void*, void*, void*, int* copies) {
  *copies = 0;
  return MPI_SUCCESS;
}

}  // namespace tracer
