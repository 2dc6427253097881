#include "worker.hpp"

#include <algorithm>
#include <thread>

#include "base/clock.hpp"

namespace rivno::detail {

// The event rings for all that should come before the job in hand, so between two slices it is all
// that a worker looks at, however many jobs are open.
void Worker::run(const std::function<bool()>& pause) {
  const ReadyQueue::Duty duty(ready_);
  const EventCount& event = progress_engine_.worker_event();
  counter_.resume(now_seconds());
  do {
    const Interruption interruption{event, event.key(), pause};
    look_round();
    if (is_done()) {
      // The leader goes on with Rivno's own work.
      const Activity next =
          index_ == 0 ? &TimeAccount::overhead_seconds : &TimeAccount::idle_seconds;
      return counter_.pause(next, now_seconds());
    }
    // The job that is next in line looks ahead in full, or it would start with a wait.
    int blocked = 0;
    const auto works = [&](WorkerJob& worker_job) {
      if (worker_job.work(interruption, blocked > 1)) return true;
      blocked += worker_job.is_blocked() ? 1 : 0;
      return false;
    };
    if (!ready_.do_control_task(index_ == 0) && std::ranges::none_of(worker_jobs_, works))
      wait(interruption);
  } while (!pause || !pause());
  counter_.pause(&TimeAccount::outside_seconds, now_seconds());
}

void Worker::look_round() {
  if (ready_.last_serial() != last_read_) {
    last_read_ = ready_.read(last_read_, [this](const JobHandle& handle) {
      if (index_ >= handle.workers) return;
      worker_jobs_.emplace(std::ranges::lower_bound(worker_jobs_, handle.id, {}, &WorkerJob::id),
                           handle, index_);
    });
  }
  const std::size_t left =
      std::erase_if(worker_jobs_, [](WorkerJob& worker_job) { return !worker_job.keep_up(); });
  if (left == 0 || !ready_.is_on_shift()) return;
  // A job closes when the last worker has left it, and this one's next piece may be long.
  if (polls_) {
    progress_engine_.poll();
  } else {
    progress_engine_.progress_thread_event().notify();
  }
}

bool Worker::has_news(const Interruption& interruption) {
  if (ready_.last_serial() != last_read_ || ready_.has_control_task(index_ == 0) || is_done())
    return true;
  if (interruption.pause && interruption.pause()) return true;
  return std::ranges::any_of(worker_jobs_, [&](WorkerJob& worker_job) {
    return worker_job.has_news() || (worker_job.consumes_stream() && interruption.has_come());
  });
}

bool Worker::poll_while_waiting(Activity waiting) {
  const double began = now_seconds();
  if (!progress_engine_.try_poll(began)) return false;
  if (waiting == &TimeAccount::data_wait_seconds) return true;
  counter_.pause(&TimeAccount::communication_seconds, began);
  counter_.pause(waiting, now_seconds());
  return true;
}

void Worker::wait(const Interruption& interruption) {
  EventCount& event = progress_engine_.worker_event();
  const auto blocked = std::ranges::find_if(worker_jobs_, &WorkerJob::is_blocked);
  const bool lacks_data = blocked != worker_jobs_.end();
  const double began = now_seconds();
  Activity waiting = lacks_data ? &TimeAccount::data_wait_seconds : &TimeAccount::idle_seconds;
  counter_.pause(waiting, began);
  progress_engine_.count_idle(+1);
  if (keeps_watch()) progress_engine_.set_watched(true);
  if (!polls_) progress_engine_.progress_thread_event().notify();
  for (Backoff backoff(spin_seconds_);;) {
    const EventCount::Key key = event.key();
    if (polls_ && poll_while_waiting(waiting) && keeps_watch()) backoff.reset();
    if (has_news(interruption)) break;
    const bool transferring = keeps_watch() && progress_engine_.is_transferring();
    if (!lacks_data && transferring != (waiting == &TimeAccount::communication_seconds)) {
      waiting = transferring ? &TimeAccount::communication_seconds : &TimeAccount::idle_seconds;
      counter_.pause(waiting, now_seconds());
    }
    if (backoff.spinning(transferring)) {
      std::this_thread::yield();
    } else {
      const bool naps =
          keeps_watch() || std::ranges::any_of(worker_jobs_, &WorkerJob::needs_watching);
      event.wait(key, naps ? backoff.nap_seconds() : EventCount::very_long_seconds);
    }
  }
  if (keeps_watch()) progress_engine_.set_watched(false);
  progress_engine_.count_idle(-1);
  const double ended = now_seconds();
  counter_.resume(ended);
  if (lacks_data) blocked->count_wait(began, ended);
}

}  // namespace rivno::detail
