// Connects a rank's open jobs to its transport, for whichever thread has a moment.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "balancer/protocol/departure.hpp"
#include "base/event_count.hpp"
#include "mpi/transport.hpp"

namespace rivno::detail {

class JobChannel;

/// Safe for all threads. Only `leave` and the polls call MPI, and the polls only while a job is
/// open. Its mutex also guards every Exchange.
class ProgressEngine {
 public:
  ProgressEngine(std::unique_ptr<Transport> transport, const RankTopology& topology);

  /// Receives, decides and sends, for all jobs. True if anything came.
  bool poll();
  /// The same for a worker, which does not wait while another thread is at it.
  bool try_poll(double now);

  /// The call has ended on this rank, so packets for its jobs no longer matter.
  void forget(CallId call);
  /// Tells the other ranks that this one makes no call from `next` on, and gives up the draining
  /// transport.
  std::unique_ptr<Transport> leave(CallId next, Failure::Kind why);

  /// A worker has begun, or ceased, to have nothing to do in any job.
  void count_idle(int change) { idle_workers_ += change; }
  /// No worker has a piece of any job.
  [[nodiscard]] bool all_idle();

  /// An idle worker polls now and then, so the progress thread need not.
  void set_watched(bool watched) { watched_ = watched; }
  [[nodiscard]] bool watched() const { return watched_; }

  [[nodiscard]] bool is_transferring() const { return transferring_; }
  [[nodiscard]] double last_worker_poll() const { return last_worker_poll_; }

  /// Rung when there is something for a worker to do.
  EventCount& worker_event() { return worker_event_; }
  /// Rung when there is something for the thread that attends to messages.
  EventCount& progress_thread_event() { return progress_thread_event_; }

 private:
  friend class JobChannel;

  void connect(JobChannel& channel);
  bool turn();
  void sort(Arrival arrival);
  bool advance_jobs();
  [[nodiscard]] bool is_hungry() const;
  /// Work that waits in one job would wait for a worker that is in another.
  [[nodiscard]] bool is_occupied() const { return open_.size() > 1 && idle_workers_ == 0; }

  std::mutex mutex_;
  std::unique_ptr<Transport> transport_;
  const RankTopology& topology_;
  UnexpectedQueue<Arrival> unexpected_;
  Departure departure_;
  /// Oldest first.
  std::vector<JobChannel*> open_;
  std::vector<Arrival> early_;

  alignas(64) EventCount worker_event_;
  EventCount progress_thread_event_;
  alignas(64) std::atomic<double> last_worker_poll_ = 0;
  std::atomic<bool> watched_ = false;
  std::atomic<int> idle_workers_ = 0;
  alignas(64) std::atomic<bool> transferring_ = false;
};

}  // namespace rivno::detail
