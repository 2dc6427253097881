#include "scheduler.hpp"

#include <algorithm>
#include <thread>

#include "base/affinity.hpp"
#include "mpi/session.hpp"

namespace rivno::detail {

Scheduler::Scheduler(std::unique_ptr<Transport> transport, const Options& options,
                     Placement its_placement, int rank)
    : placement(std::move(its_placement)),
      topology(options.balance, AddressOrder(placement.addresses), placement.links, rank),
      any_thread_polls(placement.threads.size() == 1 || MpiSession::allows_any_thread()),
      spin_seconds(waiting::spin_seconds(placement.crowded)),
      busy_spin_seconds(placement.crowded || !any_thread_polls ? 0 : 50e-6),
      engine(std::move(transport), topology),
      ready(engine.worker_event()),
      counters(placement.threads[rank]),
      is_serial_(options.backend == Backend::serial),
      stack_bytes_(options.stack_size),
      team_(placement.threads[rank], stack_bytes_, {busy_spin_seconds, spin_seconds},
            [this](int index) { return body_of_worker(index); }) {
  if (workers_.empty()) workers_.emplace_back(*this, 0);
}

std::function<void()> Scheduler::body_of_worker(int index) {
  while (std::ssize(workers_) <= index)
    workers_.emplace_back(*this, static_cast<int>(workers_.size()));
  // In a batch the next job may come from any thread at any time.
  const bool joins_batches = index < placement.threads[topology.rank];
  return [this, &worker = workers_[index], joins_batches] {
    worker.run([&] { return !worker.has_jobs() && !(joins_batches && in_batch_); }, false);
  };
}

void Scheduler::provide_workers(int workers) {
  counters.provide_for(workers);
  team_.grow_to(workers);
}

void Scheduler::begin(Period period) {
  // With brief pieces the calling thread works even where it alone may call MPI. That spares each
  // run two changes of thread.
  const bool caller_works = is_serial_ || (!period.is_batch && stack_bytes_ == 0 &&
                                           (any_thread_polls || period.has_brief_pieces));
  const bool caller_sleeps = !caller_works && period.is_batch && any_thread_polls;
  caller_event_ = caller_works    ? &engine.worker_event()
                  : caller_sleeps ? &sleep_event_
                                  : &engine.progress_event();
  // The stand-in may still be on its way out of the last period.
  while (caller_works && stand_in_works_) std::this_thread::yield();
  counters.open(now_seconds());
  in_period_ = true;
  in_batch_ = period.is_batch;
  needs_stand_in_ = !caller_works;
  if (is_serial_) return;

  if (!caller_works) {
    if (!stand_in_) stand_in_.emplace([this] { stand_in_for_caller(); }, stack_bytes_);
    stand_in_->send();
  }
  if (period.is_batch) team_.wake(placement.threads[topology.rank]);
  const bool has_reason = placement.threads.size() > 1 || period.needs_polling;
  if (caller_sleeps || (caller_works && any_thread_polls && has_reason)) {
    // It finds out that a period has ended only when it next wakes, so quick runs never wake it.
    const auto task = [this] { make_progress([this] { return !in_period_; }, false); };
    if (!progress_thread_) progress_thread_.emplace(task, stack_bytes_);
    progress_thread_->send();
  }
}

void Scheduler::end() {
  const bool others_wait = in_batch_ || needs_stand_in_;
  in_period_ = needs_stand_in_ = in_batch_ = false;
  if (!others_wait) return;
  engine.worker_event().notify();
  wake_caller();
}

void Scheduler::stand_in_for_caller() {
  stand_in_works_ = true;
  if (needs_stand_in_) workers_.front().run([this] { return !needs_stand_in_; }, false);
  stand_in_works_ = false;
}

void Scheduler::wait(const Until& done) {
  const UnpinnedThread unpinned;
  EventCount& event = *caller_event_;
  if (&event == &engine.worker_event()) return workers_.front().run(done, true);
  if (&event == &engine.progress_event()) return make_progress(done, true);
  for (auto key = event.key(); !done(); key = event.key()) event.wait(key);
}

void Scheduler::nudge(const Until& done) {
  const double end = now_seconds() + waiting::usual_nap_seconds;
  if (is_serial_) return wait([&] { return done() || now_seconds() > end; });
  poll_if_no_other_may();
}

void Scheduler::publish(JobHandle handle) {
  const int workers = handle.workers;
  const bool has_stream = handle.job->stream != nullptr;
  if (handle.job->work.start != Start::own_result) {
    const ShortRun run = handle.job->spec.short_run;
    const double quiet_until = run ? now_seconds() + run.silent_seconds() : 0;
    if (quiet_until_.exchange(quiet_until) > 0 && !run) engine.progress_event().notify();
  }
  ready.publish(std::move(handle));
  team_.wake(workers);
  if (has_stream) wake_caller();
}

void Scheduler::make_progress(const Until& done, bool on_calling_thread) {
  const ReadyQueue::Serving serving(ready);
  EventCount& event = engine.progress_event();
  Backoff backoff(spin_seconds);
  double rest_seconds = waiting::shortest_progress_thread_nap_seconds;
  for (EventCount::Key key = event.key(); !done(); key = event.key()) {
    if (!on_calling_thread && now_seconds() < quiet_until_) {
      event.wait(key, ShortRun::progress_thread_rest_seconds);
      continue;
    }
    const bool workers_poll =
        engine.poller() != ProgressEngine::Poller::none ||
        now_seconds() - engine.last_worker_poll() < waiting::fresh_poll_seconds;
    const bool news = !workers_poll && engine.poll();
    if (on_calling_thread && !in_batch_ && consume_rows()) continue;
    if (workers_poll) {
      rest_seconds =
          std::min(2 * rest_seconds, engine.is_transferring() ? waiting::usual_nap_seconds
                                                              : waiting::longest_rest_seconds);
      event.wait(key, rest_seconds);
      continue;
    }
    rest_seconds = waiting::shortest_progress_thread_nap_seconds;
    // Other ranks wait for this one to begin a call, however long its workers' pieces are.
    if (ready.run_control_task(false)) continue;
    if (news) backoff.reset();
    const bool idle = !any_thread_polls && engine.all_idle();
    if (idle && backoff.spinning(engine.is_transferring())) {
      std::this_thread::yield();
      continue;
    }
    const double busy_nap = engine.is_transferring()
                                ? waiting::transfer_nap_seconds
                                : waiting::progress_thread_nap_seconds(backoff.waited_seconds());
    event.wait(key, idle ? backoff.nap_seconds() : busy_nap);
    if (event.key() != key) backoff.reset();
  }
}

// A job with rows is the only one that is open.
bool Scheduler::consume_rows() {
  JobHandle open;
  ready.read(0, [&](const JobHandle& handle) { open = handle; });
  if (!open.gate) return false;
  const Gate::Pass pass(*open.gate);
  return pass && open.job->consume_rows();
}

}  // namespace rivno::detail
