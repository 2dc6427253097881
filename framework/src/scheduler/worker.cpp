#include "worker.hpp"

#include <algorithm>

#include "scheduler.hpp"

namespace rivno::detail {

Worker::Worker(Scheduler& scheduler, int index)
    : scheduler_(scheduler),
      ready_(scheduler.ready),
      engine_(scheduler.engine),
      counter_(scheduler.counters[index]),
      index_(index) {}

// Anything more urgent than the current job notifies the workers' event. So a worker checks only
// that between two slices, however many jobs are open.
void Worker::run(const Until& until, bool on_calling_thread) {
  const ReadyQueue::Serving serving(ready_);
  const EventCount& event = engine_.worker_event();
  polls_ = on_calling_thread || scheduler_.any_thread_polls;
  counter_.resume(now_seconds());
  while (true) {
    const Interruption interruption{event, event.key(), until};
    update_jobs(on_calling_thread);
    if (until()) break;
    bool worked = ready_.run_control_task(index_ == 0);
    // The job that is next in line prefetches in full, or it would start with a wait.
    int blocked = 0;
    for (auto job = jobs_.begin(); !worked && job != jobs_.end(); ++job) {
      worked = job->work(interruption, blocked > 1);
      blocked += job->is_blocked() ? 1 : 0;
    }
    // In a short run the job's end has usually come already.
    if (!worked && index_ == 0 && polls_) engine_.try_poll(now_seconds());
    if (!worked && !interruption.has_come()) wait(interruption);
  }
  counter_.pause(on_calling_thread ? &TimeAccount::outside_seconds : &TimeAccount::idle_seconds,
                 now_seconds());
}

void Worker::update_jobs(bool on_calling_thread) {
  if (ready_.last_serial() > last_read_) {
    last_read_ = ready_.read(last_read_, [&](const JobHandle& handle) {
      if (index_ >= handle.workers) return;
      jobs_.emplace(std::ranges::lower_bound(jobs_, handle.id, {}, &WorkerJob::id), handle, index_,
                    polls_, on_calling_thread);
    });
  }
  const std::size_t left = std::erase_if(jobs_, [](WorkerJob& job) { return !job.keep_up(); });
  if (left == 0 || !scheduler_.in_batch()) return;
  // A job closes when the last worker has left it, and this one's next piece may be long.
  if (polls_) {
    engine_.poll();
  } else {
    engine_.progress_event().notify();
  }
}

void Worker::wait(const Interruption& interruption) {
  using Poller = ProgressEngine::Poller;
  EventCount& event = engine_.worker_event();
  // One idle worker a rank wakes by itself to look for messages.
  const bool is_poller = index_ == 0 && polls_;
  const auto blocked = std::ranges::find_if(jobs_, &WorkerJob::is_blocked);
  const bool lacks_data = blocked != jobs_.end();
  // In a short run worker 0 is about to poll, and has the engine's data in its cache.
  const double poll_delay =
      std::ranges::any_of(jobs_, &WorkerJob::is_short) ? ShortRun::overdue_seconds : 0;
  const int idlers = scheduler_.in_batch() ? 1 : 0;
  const double began = now_seconds();
  Activity waiting = lacks_data ? &TimeAccount::data_wait_seconds : &TimeAccount::idle_seconds;
  counter_.pause(waiting, began);
  engine_.count_idle(+idlers);
  if (!polls_) engine_.progress_event().notify();

  for (Backoff backoff(scheduler_.spin_seconds);;) {
    const EventCount::Key key = event.key();
    const bool transferring = is_poller && engine_.is_transferring();
    const bool spins = backoff.spinning(transferring);
    if (is_poller) engine_.set_poller(spins ? Poller::spins : Poller::naps);
    const bool is_due =
        is_poller || !spins ||
        (engine_.poller() != Poller::spins && backoff.waited_seconds() >= poll_delay);
    const bool came = polls_ && is_due && poll_while_waiting(waiting) && is_poller;
    if (came) backoff.reset();
    if (has_news(interruption)) break;
    if (!lacks_data && transferring != (waiting == &TimeAccount::communication_seconds)) {
      waiting = transferring ? &TimeAccount::communication_seconds : &TimeAccount::idle_seconds;
      counter_.pause(waiting, now_seconds());
    }
    if (came) continue;
    if (spins) {
      backoff.spin(scheduler_.busy_spin_seconds);
    } else {
      const bool naps = is_poller || std::ranges::any_of(jobs_, &WorkerJob::needs_timed_wait);
      event.wait(key, naps ? backoff.nap_seconds() : EventCount::very_long_seconds);
    }
  }

  if (is_poller) engine_.set_poller(Poller::none);
  engine_.count_idle(-idlers);
  const double ended = now_seconds();
  counter_.resume(ended);
  if (lacks_data) blocked->count_wait(began, ended);
}

bool Worker::has_news(const Interruption& interruption) {
  return ready_.last_serial() > last_read_ || ready_.has_control_task(index_ == 0) ||
         interruption.until() ||
         std::ranges::any_of(jobs_, [&](WorkerJob& job) { return job.has_news(interruption); });
}

bool Worker::poll_while_waiting(Activity waiting) {
  const double began = now_seconds();
  if (!engine_.try_poll(began)) return false;
  if (waiting == &TimeAccount::data_wait_seconds) return true;
  counter_.pause(&TimeAccount::communication_seconds, began);
  counter_.pause(waiting, now_seconds());
  return true;
}

}  // namespace rivno::detail
