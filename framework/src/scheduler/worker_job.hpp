// One worker's part in one job: merging, slicing, and stealing from its neighbours.
#pragma once

#include <exception>
#include <functional>
#include <memory>

#include "ready_queue.hpp"
#include "slicer.hpp"

namespace rivno::detail {

/// What a worker leaves behind.
struct WorkerRecord {
  double busy_seconds = 0;
  double io_wait_seconds = 0;
  std::uint64_t pieces = 0;
  double worst_item_seconds = 0;
  double longest_slice_seconds = 0;
  Opaque tally;
  /// The job is decided by the time a tally is taken, so the job that sums them must throw this.
  std::exception_ptr tally_error;
};

/// Whether a worker should leave off, and look round.
struct Interruption {
  [[nodiscard]] bool has_come() const { return event.key() != key || (pause && pause()); }

  const EventCount& event;
  EventCount::Key key;
  const std::function<bool()>& pause;
};

/// A worker that has an executor stays inside the job's gate, since the executor must end on its
/// thread. One that has none only looks in, so that it holds up no job's end while it works on
/// another. Whatever the user's code throws fails the job.
class WorkerJob {
 public:
  WorkerJob(JobHandle handle, int index) : handle_(std::move(handle)), index_(index) {}

  [[nodiscard]] JobId id() const { return handle_.id; }

  /// Does what should not wait behind older jobs' pieces. False when the job has stopped, and the
  /// worker has left it for good.
  bool keep_up();
  /// Works until it is interrupted or runs out. False if there was nothing to do. With `is_behind`,
  /// it only fills the time while older jobs' pieces wait for data.
  bool work(const Interruption& interruption, bool is_behind);
  /// Whether either of those is worth a try.
  [[nodiscard]] bool has_news();

  [[nodiscard]] bool is_blocked() const { return slicer_ && slicer_->is_blocked(); }
  /// While it is blocked.
  void count_wait(double began, double ended);
  [[nodiscard]] bool consumes_stream() const;
  /// Nobody rings when the speeds change that make a worker stand aside.
  [[nodiscard]] bool needs_watching() const;

 private:
  template <class Step>
  bool visit(const Step& step);
  /// Holds nothing in a job that has no safepoints.
  std::unique_lock<Safepoints::Safepoint> sit();
  bool take_turn(const Interruption& interruption, bool is_behind);
  void begin_slicing(WorkerDevice device);
  void merge();
  /// Of one that has just ended. Returns the time.
  double book_merge(double began);
  void leave();

  JobHandle handle_;
  int index_;
  bool stays_ = false;
  std::unique_ptr<Slicer> slicer_;
};

/// Passes finished rows to the sink. True if there were any.
bool consume(RowStream& stream, JobChannel& channel);

}  // namespace rivno::detail
