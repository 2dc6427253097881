#include "thread_roles.hpp"

#include <algorithm>
#include <thread>

#include "base/clock.hpp"
#include "mpi/session.hpp"
#include "worker_job.hpp"

namespace rivno::detail {

ThreadRoles::ThreadRoles(ProgressEngine& progress_engine, ReadyQueue& ready, const Options& options,
                         const Placement& placement, int rank)
    : progress_engine_(progress_engine),
      ready_(ready),
      serial_(options.backend == Backend::serial),
      workers_poll_(serial_ || placement.threads.size() == 1 || MpiSession::allows_any_thread()),
      caller_leads_(serial_ || (workers_poll_ && options.stack_size == 0)),
      stack_bytes_(options.stack_size),
      spin_seconds_(waiting::spin_seconds(placement.crowded)),
      team_(ThreadTeam::create(placement.threads[rank], options.stack_size)) {
  if (!caller_leads_) {
    create_leader();
  } else if (!serial_ && placement.threads.size() > 1) {
    create_progress_thread();
  }
}

ThreadRoles::~ThreadRoles() { progress_engine_.progress_thread_event().notify(); }

void ThreadRoles::create_leader() {
  const auto task = [this] {
    // Read first, since the program's next call may begin as soon as a batch has ended.
    const bool is_batch = in_batch_;
    (*task_)();
    if (is_batch) return;
    leading_ = false;
    progress_engine_.progress_thread_event().notify();
  };
  if (!leader_) leader_.emplace(task, stack_bytes_);
}

// It finds out that a job has ended only when it next wakes, so a quick run of jobs never has to
// wake it.
void ThreadRoles::create_progress_thread() {
  const auto task = [this] { make_progress([this] { return !leading_ && !in_batch_; }); };
  if (!progress_thread_) progress_thread_.emplace(task, stack_bytes_);
}

void ThreadRoles::cover_long_pieces() {
  if (caller_leads_ && !serial_) create_progress_thread();
}

ThreadRoles::Roles ThreadRoles::roles(bool brief_pieces) const {
  if (in_batch_) return {true, workers_poll_ ? Pollers::all : Pollers::none};
  if (workers_poll_) return {caller_leads_, Pollers::all};
  return brief_pieces && stack_bytes_ == 0 ? Roles{true, Pollers::leader}
                                           : Roles{false, Pollers::none};
}

void ThreadRoles::lead(Roles roles, const std::function<void()>& leader, JobChannel& channel,
                       RowStream* stream) {
  if (in_batch_) {
    leader();
  } else if (roles.caller_leads) {
    leading_ = true;
    if (progress_thread_) progress_thread_->send();
    leader();
    leading_ = false;
  } else {
    task_ = &leader;
    leading_ = true;
    leader_->send();
    make_progress([this] { return !leading_; }, stream, &channel);
  }
  const bool polls = workers_poll_ || !in_batch_;
  for (Backoff backoff(spin_seconds_); !channel.has_ended();) {
    if (polls && progress_engine_.poll()) {
      backoff.reset();
    } else {
      backoff.pause(polls && progress_engine_.is_transferring());
    }
  }
}

void ThreadRoles::begin_batch(const std::function<void()>& leader) {
  if (!serial_) create_leader();
  if (!serial_ && workers_poll_) create_progress_thread();
  task_ = &leader;
  in_batch_ = true;
  if (leader_) leader_->send();
  if (progress_thread_) progress_thread_->send();
}

void ThreadRoles::end_batch() {
  in_batch_ = false;
  wake_caller();
}

void ThreadRoles::wait_until(const std::function<bool()>& done) {
  if (!workers_poll_) return make_progress(done);
  for (auto key = caller_event_.key(); !done(); key = caller_event_.key()) {
    caller_event_.wait(key);
  }
}

void ThreadRoles::wake_caller() {
  (workers_poll_ ? caller_event_ : progress_engine_.progress_thread_event()).notify();
}

void ThreadRoles::stand_in() {
  if (!workers_poll_) progress_engine_.poll();
}

void ThreadRoles::work(int threads, int workers, const ThreadTeam::Body& body) {
  const int in_team = std::max(threads, 1);
  const int drivers = workers - in_team;
  if (drivers == 0) return team_->run(in_team, body);
  if (drivers > most_drivers_) {
    drivers_ = ThreadTeam::of_own_threads(1 + drivers, stack_bytes_);
    most_drivers_ = drivers;
  }
  drivers_->run(1 + drivers, [&](int index) {
    index == 0 ? team_->run(in_team, body) : body(in_team - 1 + index);
  });
}

void ThreadRoles::make_progress(const std::function<bool()>& done, RowStream* stream,
                                JobChannel* channel) {
  const ReadyQueue::Duty duty(ready_);
  EventCount& event = progress_engine_.progress_thread_event();
  Backoff backoff(spin_seconds_);
  double rest_seconds = waiting::shortest_progress_thread_nap_seconds;
  for (EventCount::Key key = event.key(); !done(); key = event.key()) {
    const bool watched =
        progress_engine_.watched() ||
        now_seconds() - progress_engine_.last_worker_poll() < waiting::fresh_poll_seconds;
    if (watched && stream == nullptr) {
      rest_seconds = std::min(2 * rest_seconds, progress_engine_.is_transferring()
                                                    ? waiting::usual_nap_seconds
                                                    : waiting::longest_rest_seconds);
      event.wait(key, rest_seconds);
      continue;
    }
    rest_seconds = waiting::shortest_progress_thread_nap_seconds;
    const bool news = progress_engine_.poll();
    if (stream != nullptr && consume(*stream, *channel)) continue;
    // Other ranks wait for this one to begin a call, however long its workers' pieces are.
    if (ready_.do_control_task(false)) continue;
    if (news) backoff.reset();

    const bool idle = !workers_poll_ && progress_engine_.all_idle();
    if (idle && backoff.spinning(progress_engine_.is_transferring())) {
      std::this_thread::yield();
      continue;
    }
    const double busy_nap = progress_engine_.is_transferring()
                                ? waiting::transfer_nap_seconds
                                : waiting::progress_thread_nap_seconds(backoff.waited_seconds());
    event.wait(key, idle ? backoff.nap_seconds() : busy_nap);
    if (event.key() != key) backoff.reset();
  }
}

}  // namespace rivno::detail
