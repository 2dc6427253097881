// A rank's unfinished calls. It starts each when it may, and sees it through to its promise.
#pragma once

#include <unordered_map>

#include "balancer/protocol/admission_queue.hpp"
#include "batch_log.hpp"
#include "call.hpp"
#include "data/task_order.hpp"
#include "submit_limit.hpp"

namespace rivno::detail {

/// For the calling thread. Control tasks do the rest.
class CallQueue {
 public:
  CallQueue(Services& services, std::shared_ptr<Origin> origin);

  /// A call that the program waits for. It sets `record` unless it only merges values, and only
  /// such a call may be made during a batch.
  std::shared_ptr<Promise> add(Work& work, const RunOptions& options, CallTraits traits,
                               RunRecord& record);
  /// It first waits if too many tasks are unfinished.
  std::shared_ptr<Promise> submit(std::unique_ptr<Submission> submission,
                                  std::vector<std::shared_ptr<Promise>> after);
  /// Only the end of that call, or of a blocking one, wakes the calling thread.
  void await(const Promise* promise) { awaited_ = promise; }

  /// With nothing in flight: the records of what was submitted since the last time, by name.
  /// Nothing if nothing was. It also passes the batch on to any report.
  std::optional<std::vector<RunRecord>> take_batch();

  /// A call has ended because the program is to.
  [[nodiscard]] bool is_suspended() const { return suspended_; }
  [[nodiscard]] CallId next_call() const { return admission_.next(); }

 private:
  struct Entry {
    std::unique_ptr<Call> call;
    std::shared_ptr<Promise> promise;
    /// Of a blocking call.
    RunRecord* record = nullptr;
  };

  std::shared_ptr<Promise> enter(CallId id, std::unique_ptr<Call> call, RunRecord* record);
  void wait_for_room();
  void admit();
  void post_step(Entry& entry);
  void finish(Entry& entry);

  Services& services_;
  Scheduler& scheduler_;
  std::shared_ptr<Origin> origin_;
  bool has_submitted_ = false;
  std::atomic<bool> suspended_ = false;
  std::atomic<const Promise*> awaited_ = nullptr;
  SubmitLimit limit_;
  std::atomic<std::size_t> unfinished_tasks_ = 0;
  /// The calling thread is woken when they fall to this.
  std::atomic<std::size_t> wakes_at_tasks_ = 0;

  /// Never held while the user's code runs, nor on the way into the progress engine.
  std::mutex mutex_;
  AdmissionQueue admission_;
  TaskOrder task_order_;
  std::unordered_map<CallId, Entry> entries_;
  Progress progress_;
  BatchLog log_;
  /// Only for a report. It has the tasks that failed too.
  std::optional<BatchLog> report_log_;
};

}  // namespace rivno::detail
