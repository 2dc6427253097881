// Receives, decides and sends for all of a rank's open jobs, on whichever thread has a moment.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "balancer/core/adaptive_mutex.hpp"
#include "balancer/protocol/departure.hpp"
#include "balancer/protocol/unexpected_queue.hpp"
#include "base/event_count.hpp"
#include "mpi/transport.hpp"

namespace rivno::detail {

class JobChannel;

/// Safe for all threads. Only `leave` and the polls call MPI, and the polls only while a job is
/// open. Its mutex also guards every JobChannel, which lets it go while the user's code runs.
class ProgressEngine {
 public:
  using Lock = std::unique_lock<AdaptiveMutex>;

  ProgressEngine(std::unique_ptr<Transport> transport, const RankTopology& topology);

  /// True if anything came.
  bool poll();
  /// The same for a worker, which does not wait while another thread is at it.
  bool try_poll(double now);

  /// Before any job. The first poll after each request calls `step` with the oldest open job, under
  /// the lock. It must not throw.
  void set_periodic_step(std::function<void(JobId)> step) { periodic_step_ = std::move(step); }
  void request_periodic_step() { is_step_due_ = true; }
  [[nodiscard]] std::optional<JobId> oldest_job();
  /// Of the oldest job that has failed, and is still open because some piece is running.
  [[nodiscard]] std::optional<Failure> pending_failure();

  /// The call has ended on this rank, so packets for its jobs no longer matter.
  void forget(CallId call);
  /// Tells the other ranks that this one makes no call from `next` on, and gives up the draining
  /// transport.
  std::unique_ptr<Transport> leave(CallId next, Failure::Kind why);

  /// A worker has begun, or ceased, to have nothing to do in any job of a batch.
  void count_idle(int change) {
    if (change != 0) idle_workers_ += change;
  }
  /// No worker has a piece of any job.
  [[nodiscard]] bool all_idle();
  /// What worker 0 does while it is idle and may poll. When it naps, it still polls now and then,
  /// so the progress thread need not. When it spins, other workers need not either.
  enum class Poller : std::uint8_t { none, naps, spins };
  void set_poller(Poller poller) {
    if (poller_ != poller) poller_ = poller;
  }
  [[nodiscard]] Poller poller() const { return poller_; }
  [[nodiscard]] bool is_transferring() const { return transferring_; }
  [[nodiscard]] double last_worker_poll() const { return last_worker_poll_; }

  /// Notified when there is something for a worker to do.
  EventCount& worker_event() { return worker_event_; }
  /// Notified when there is something for the thread that makes progress.
  EventCount& progress_event() { return progress_event_; }

 private:
  friend class JobChannel;

  void connect(JobId job, JobChannel& channel);
  bool poll(Lock& lock);
  void route(Arrival arrival, Lock& lock);
  bool advance_jobs(Lock& lock);
  [[nodiscard]] bool is_hungry() const;
  /// Work that waits in one job would wait for a worker that is in another.
  [[nodiscard]] bool is_occupied() const { return open_.size() > 1 && idle_workers_ == 0; }

  AdaptiveMutex mutex_;
  std::unique_ptr<Transport> transport_;
  const RankTopology& topology_;
  UnexpectedQueue<Arrival> unexpected_;
  Departure departure_;
  /// Oldest first.
  std::map<JobId, JobChannel*> open_;
  /// For open jobs, and for the next poll.
  std::vector<Arrival> unread_;
  std::function<void(JobId)> periodic_step_;
  std::atomic<bool> is_step_due_ = false;

  alignas(64) EventCount worker_event_;
  EventCount progress_event_;
  alignas(64) std::atomic<double> last_worker_poll_ = 0;
  std::atomic<int> idle_workers_ = 0;
  alignas(64) std::atomic<bool> transferring_ = false;
  std::atomic<Poller> poller_ = Poller::none;
};

}  // namespace rivno::detail
