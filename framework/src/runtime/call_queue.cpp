#include "call_queue.hpp"

#include <rivno/error.hpp>

namespace rivno::detail {
namespace {

// Checkpoints, checks and GPUs take each piece for one node, and groups would change the order of
// a reproducible job's merges.
bool may_group_nodes(const Work& work, const Services& services) {
  return !services.options.reproducible && services.checkpointer == nullptr &&
         services.checker == nullptr && !(work.has_gpu_form && services.devices.may_use_gpus());
}

}  // namespace

CallQueue::CallQueue(Services& services, std::shared_ptr<Origin> origin)
    : services_(services),
      scheduler_(services.scheduler),
      origin_(std::move(origin)),
      log_(services.options.progress && scheduler_.topology.rank == 0 ? &progress_ : nullptr) {
  if (services.report != nullptr && services.profiler != nullptr) report_log_.emplace(nullptr);
}

std::shared_ptr<Promise> CallQueue::add(Work& work, const RunOptions& options, CallTraits traits,
                                        RunRecord& record) {
  work.groups_nodes = !work.sized && may_group_nodes(work, services_);
  const std::lock_guard lock(mutex_);
  const bool is_alone = admission_.empty();
  if (is_alone) {
    const Options& all = services_.options;
    scheduler_.begin(
        {.has_brief_pieces =
             work.start == Start::own_result ||
             (work.thread_safe && services_.histories.has_brief_pieces(work.fingerprint)),
         .needs_polling = all.progress || all.time_limit > 0 || options.time_limit > 0});
  }
  const CallId id = admission_.add(is_alone ? Admission::alone : Admission::urgent);
  return enter(id, std::make_unique<Call>(services_, id, work, options, traits), &record);
}

std::shared_ptr<Promise> CallQueue::submit(std::unique_ptr<Submission> submission,
                                           std::vector<std::shared_ptr<Promise>> after) {
  std::vector<CallId> older;
  older.reserve(after.size());
  for (const auto& promise : after) {
    if (!promise) throw Error("a task cannot come after a future that holds no task");
    if (promise->origin != origin_) throw Error("a task cannot come after another Runtime's");
    older.push_back(promise->call);
  }
  const bool is_alone = submission->has_gpu_form && services_.devices.may_use_gpus();
  auto needs = needs_of(*submission);
  wait_for_room();

  const std::lock_guard lock(mutex_);
  if (admission_.empty()) scheduler_.begin({.is_batch = true});
  task_order_.add(admission_.next(), std::move(needs), older);
  const CallId id = admission_.add(is_alone ? Admission::alone : Admission::shared, older);
  has_submitted_ = true;
  ++unfinished_tasks_;
  const double now = now_seconds();
  log_.note_submitted(now);
  if (report_log_) {
    report_log_->note_submitted(now);
    services_.report->open_run("batch");
  }
  return enter(id, std::make_unique<Call>(services_, id, std::move(submission), std::move(after)),
               nullptr);
}

void CallQueue::wait_for_room() {
  if (unfinished_tasks_ == 0) limit_ = {};
  if (!limit_.is_reached(unfinished_tasks_)) return;
  wakes_at_tasks_ = limit_.resumes_at();
  scheduler_.wait_for([this] { return unfinished_tasks_ <= wakes_at_tasks_; },
                      limit_.patience_seconds);
  if (limit_.is_reached(unfinished_tasks_)) limit_.give_up();
}

std::shared_ptr<Promise> CallQueue::enter(CallId id, std::unique_ptr<Call> call,
                                          RunRecord* record) {
  auto promise = std::make_shared<Promise>();
  promise->origin = origin_;
  promise->call = id;
  entries_[id] = {std::move(call), promise, record};
  admit();
  return promise;
}

std::optional<std::vector<RunRecord>> CallQueue::take_batch() {
  if (!std::exchange(has_submitted_, false)) return {};
  const std::lock_guard lock(mutex_);
  if (report_log_) {
    services_.report->close_run(nullptr, *services_.profiler);
    for (const RunRecord& record : report_log_->take()) services_.report->add(record);
  }
  return log_.take();
}

void CallQueue::admit() {
  // The first call with a GPU form may have found that there is no GPU.
  if (admission_.open() == 0 && scheduler_.in_batch() && !services_.devices.may_use_gpus())
    admission_.share_all();
  while (const std::optional<CallId> id = admission_.start_next()) post_step(entries_.at(*id));
}

void CallQueue::post_step(Entry& entry) {
  const auto step = [this, &entry] {
    if (!entry.call->advance([this, &entry] { post_step(entry); })) finish(entry);
  };
  scheduler_.ready.post(step, !entry.call->runs_on_any_thread());
}

void CallQueue::finish(Entry& entry) {
  Call& call = *entry.call;
  // If the program has dropped its futures, the result goes only after the lock has.
  const std::shared_ptr<Promise> promise = entry.promise;
  promise->result = std::move(call.result);
  if (call.failure) {
    promise->failure = *call.failure;
    promise->cause = call.cause
                         ? call.cause
                         : std::make_shared<Cause>(call.record.name, call.failure->text, origin_);
    if (call.failure->kind == Failure::Kind::suspended) suspended_ = promise->cause->noticed = true;
  }
  RunRecord record = std::move(call.record);
  const std::optional<RunRecord> of_failure = std::move(call.record_of_failure);
  // The task is gone by the time that its future is ready.
  entry.call.reset();
  scheduler_.engine.forget(promise->call);

  const std::lock_guard lock(mutex_);
  const bool blocks = entry.record != nullptr;
  if (!blocks) {
    const double now = now_seconds();
    log_.note_ended(record, now);
    if (report_log_) report_log_->note_ended(of_failure ? *of_failure : record, now);
  }
  if (blocks && record.count > 0)
    services_.spare_ranks = std::exchange(*entry.record, std::move(record)).per_rank;
  entries_.erase(promise->call);
  admission_.end(promise->call);
  task_order_.end(promise->call);
  promise->done = true;
  const bool has_room = !blocks && --unfinished_tasks_ == wakes_at_tasks_;
  if (blocks || has_room || awaited_ == promise.get()) scheduler_.wake_caller();
  admission_.empty() ? scheduler_.end() : admit();
}

}  // namespace rivno::detail
