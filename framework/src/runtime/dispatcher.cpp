#include "dispatcher.hpp"

#include <rivno/error.hpp>

#include "base/clock.hpp"

namespace rivno::detail {

Dispatcher::Dispatcher(const Options& options, JobRunner& runner, Checkpointer* checkpointer,
                       Report* report, Checker* checker, std::shared_ptr<Origin> origin)
    : services_{options,      runner, {options, runner.placement(), runner.rank()},
                checkpointer, report, checker},
      runner_(runner),
      origin_(std::move(origin)),
      log_(options.progress && runner.rank() == 0 ? &progress_ : nullptr) {}

Opaque Dispatcher::run(Work& work, const RunOptions& options, RunRecord& record) {
  std::unique_lock lock(mutex_);
  if (runner_.threads().in_batch()) {
    const CallId id = admission_.add(Admission::urgent);
    const auto promise = enter(std::make_unique<Call>(services_, id, work, options), true);
    lock.unlock();
    wait(*promise);
    return std::move(promise->value());
  }
  // The calling thread leads, which spares two changes of thread.
  Call call(services_, admission_.pass(), work, options);
  lock.unlock();
  runner_.counters().open(now_seconds());
  run_alone(call);
  runner_.progress_engine().forget(call.id());
  if (call.failure) {
    suspended_ = call.failure->kind == Failure::Kind::suspended;
    raise(*call.failure);
  }
  if (call.record.count > 0) record = std::move(call.record);
  return std::move(call.result);
}

std::shared_ptr<Promise> Dispatcher::submit(std::unique_ptr<Submission> submission,
                                            std::vector<std::shared_ptr<Promise>> after) {
  std::vector<CallId> older;
  older.reserve(after.size());
  for (const auto& promise : after) {
    if (!promise) throw Error("a task cannot come after a future that holds no task");
    if (promise->origin != origin_) throw Error("a task cannot come after another Runtime's");
    older.push_back(promise->call);
  }
  const bool alone = submission->has_gpu_form && services_.devices.may_use_gpus();
  auto needs = needs_of(*submission);
  std::unique_lock lock(mutex_);
  if (!runner_.threads().in_batch()) {
    runner_.counters().open(now_seconds());
    runner_.threads().begin_batch(leader_);
  }
  task_order_.add(admission_.next(), std::move(needs), older);
  const CallId id = admission_.add(alone ? Admission::alone : Admission::shared, older);
  has_submitted_ = true;
  log_.note_submitted(now_seconds());
  auto promise =
      enter(std::make_unique<Call>(services_, id, std::move(submission), std::move(after)), false);
  lock.unlock();
  runner_.threads().stand_in();
  return promise;
}

std::shared_ptr<Promise> Dispatcher::enter(std::unique_ptr<Call> call, bool blocks) {
  auto promise = std::make_shared<Promise>();
  promise->origin = origin_;
  promise->call = call->id();
  entries_[promise->call] = {std::move(call), promise, blocks};
  admit();
  return promise;
}

void Dispatcher::wait(const Promise& promise) {
  awaited_ = &promise;
  wait_until([&] { return promise.done.load(); });
  awaited_ = nullptr;
}

void Dispatcher::nudge(const Promise& promise) {
  if (!runner_.threads().is_serial()) return runner_.threads().stand_in();
  const double until = now_seconds() + waiting::usual_nap_seconds;
  lead([&] { return promise.done || now_seconds() > until; });
}

std::optional<std::vector<RunRecord>> Dispatcher::finish_batch() {
  if (!std::exchange(has_submitted_, false)) return {};
  const ThreadRoles& threads = runner_.threads();
  if (threads.in_batch()) wait_until([&] { return !threads.in_batch(); });
  const std::lock_guard lock(mutex_);
  return log_.take();
}

void Dispatcher::wait_until(const std::function<bool()>& done) {
  runner_.threads().is_serial() ? lead(done) : runner_.threads().wait_until(done);
}

// Only the leader begins a shift, once every worker is back from the last. So no job sees a
// worker's thread change.
void Dispatcher::lead(const std::function<bool()>& pause) {
  ReadyQueue& ready = runner_.ready();
  do {
    std::unique_lock lock(mutex_);
    if (admission_.empty()) return runner_.threads().end_batch();
    if (!ready.is_on_shift()) {
      if (!services_.devices.may_use_gpus()) admission_.share_all();
      if (const std::optional<CallId> id = admission_.start_alone()) {
        Entry& entry = entries_.at(*id);
        lock.unlock();
        run_alone(*entry.call);
        finish(entry);
        continue;
      }
      ready.begin_shift();
      admit();
    }
    lock.unlock();
    runner_.work_shift(pause);
  } while (!pause || !pause());
}

void Dispatcher::run_alone(Call& call) {
  const ReadyQueue::Duty duty(runner_.ready());
  while (Job* job = call.advance()) runner_.run_alone(*job);
}

void Dispatcher::admit() {
  ReadyQueue& ready = runner_.ready();
  if (!ready.is_on_shift()) return;
  while (const std::optional<CallId> id = admission_.start_shared()) post_step(entries_.at(*id));
  if (admission_.open() == 0) ready.end_shift();
}

void Dispatcher::post_step(Entry& entry) {
  runner_.ready().post([this, &entry] { step(entry); }, !entry.call->is_thread_safe());
}

void Dispatcher::step(Entry& entry) {
  Job* job = entry.call->advance();
  if (job == nullptr) return finish(entry);
  runner_.launch(*job, [this, &entry] { post_step(entry); });
}

void Dispatcher::finish(Entry& entry) {
  const ReadyQueue::Duty duty(runner_.ready());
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
  const RunRecord record = std::move(call.record);
  // The task is gone by the time that its future is ready.
  entry.call.reset();
  runner_.progress_engine().forget(promise->call);

  const std::lock_guard lock(mutex_);
  if (!entry.blocks) log_.note_ended(record, now_seconds());
  entries_.erase(promise->call);
  admission_.end(promise->call);
  task_order_.end(promise->call);
  promise->done = true;
  if (awaited_ == promise.get()) runner_.threads().wake_caller();
  admit();
}

}  // namespace rivno::detail
