// One worker's part in one job: merging, computing slices, and stealing from its neighbours.
#pragma once

#include <functional>
#include <memory>

#include "ready_queue.hpp"
#include "slice_runner.hpp"

namespace rivno::detail {

/// When a worker is to return from `Worker::run`. The workers' event must follow any change in it.
using Until = std::function<bool()>;

/// Whether a worker should leave off between two slices.
struct Interruption {
  [[nodiscard]] bool has_come() const { return event.key() != key || until(); }

  const EventCount& event;
  EventCount::Key key;
  const Until& until;
};

/// A worker that has an executor stays inside the job's gate, since the executor must end on its
/// thread. One that has none only enters for a moment, so that it holds up no job's end while it
/// works on another. Whatever the user's code throws fails the job.
class WorkerJob {
 public:
  WorkerJob(JobHandle handle, int worker, bool polls, bool on_calling_thread)
      : handle_(std::move(handle)),
        worker_(worker),
        polls_(polls),
        on_calling_thread_(on_calling_thread) {}

  [[nodiscard]] JobId id() const { return handle_.id; }

  /// Does what should not wait behind older jobs' pieces. False when the job has stopped, and the
  /// worker has left it for good.
  bool keep_up();
  /// Works until it is interrupted or runs out. False if there was nothing to do. With `is_behind`,
  /// it only fills the time while older jobs' pieces wait for data.
  bool work(const Interruption& interruption, bool is_behind);
  /// Whether either of those is worth a try.
  [[nodiscard]] bool has_news(const Interruption& interruption);

  [[nodiscard]] bool is_blocked() const { return runner_ && runner_->is_blocked(); }
  /// While it is blocked.
  void count_wait(double began, double ended);
  [[nodiscard]] bool is_short() const { return stays_ && handle_.job->spec.short_run; }
  /// Nothing is notified when the speeds change that make a worker stand aside, nor when a piece of
  /// a short run becomes overdue.
  [[nodiscard]] bool needs_timed_wait() const;

 private:
  class Visit;

  [[nodiscard]] bool consumes_rows() const {
    return on_calling_thread_ && handle_.job->stream != nullptr;
  }
  /// Finds work for the empty stack. False if there is none.
  bool refill();
  void open_runner();
  void merge();
  /// Of one that has just ended. Returns the time.
  double book_merge(double began);
  void leave();

  JobHandle handle_;
  int worker_;
  bool polls_;
  bool on_calling_thread_;
  bool stays_ = false;
  /// When it next looks for work, in a short run.
  double next_look_ = 0;
  std::unique_ptr<SliceRunner> runner_;
};

}  // namespace rivno::detail
