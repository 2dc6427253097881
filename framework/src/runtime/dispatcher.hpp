// Starts a rank's calls as its admission queue allows, and sees each through to its future.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "balancer/protocol/admission_queue.hpp"
#include "batch_log.hpp"
#include "call.hpp"
#include "data/task_order.hpp"

namespace rivno::detail {

/// For the calling thread. From a submission until nothing is in flight a batch is on, and its
/// leader alternates between calls that run alone and shifts, in which workers serve all others.
class Dispatcher {
 public:
  Dispatcher(const Options& options, JobRunner& runner, Checkpointer* checkpointer, Report* report,
             Checker* checker, std::shared_ptr<Origin> origin);

  /// Throws Error on every rank or on none. It sets `record` unless the call only merges values,
  /// and only such a call may be made during a batch.
  Opaque run(Work& work, const RunOptions& options, RunRecord& record);
  std::shared_ptr<Promise> submit(std::unique_ptr<Submission> submission,
                                  std::vector<std::shared_ptr<Promise>> after);

  void wait(const Promise& promise);
  /// Moves the batch on a little, where no other thread can.
  void nudge(const Promise& promise);
  /// Waits until nothing is in flight, and gives the records of what was submitted, by name.
  /// Nothing if nothing was.
  std::optional<std::vector<RunRecord>> finish_batch();
  /// A call has ended because the program is to.
  [[nodiscard]] bool is_suspended() const { return suspended_; }

  [[nodiscard]] CallId next_call() const { return admission_.next(); }

 private:
  struct Entry {
    std::unique_ptr<Call> call;
    std::shared_ptr<Promise> promise;
    /// The program did not submit it, but waits for it.
    bool blocks = false;
  };

  std::shared_ptr<Promise> enter(std::unique_ptr<Call> call, bool blocks);
  void wait_until(const std::function<bool()>& done);
  void lead(const std::function<bool()>& pause);
  void run_alone(Call& call);
  void admit();
  void post_step(Entry& entry);
  void step(Entry& entry);
  void finish(Entry& entry);

  Services services_;
  JobRunner& runner_;
  std::shared_ptr<Origin> origin_;
  const std::function<void()> leader_ = [this] { lead({}); };
  /// Since the last `finish_batch`.
  bool has_submitted_ = false;
  std::atomic<bool> suspended_ = false;
  /// So that the caller is not woken by the end of every task.
  std::atomic<const Promise*> awaited_ = nullptr;

  /// Never held while the user's code runs, nor on the way into the progress engine.
  std::mutex mutex_;
  AdmissionQueue admission_;
  TaskOrder task_order_;
  std::unordered_map<CallId, Entry> entries_;
  Progress progress_;
  BatchLog log_;
};

}  // namespace rivno::detail
