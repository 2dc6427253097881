#include "watchdog.hpp"

#include <fmt/format.h>
#include <sysexits.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <new>
#include <utility>

#include "base/flush.hpp"
#include "base/wording.hpp"
#include "mpi/abort.hpp"
#include "mpi/session.hpp"

namespace rivno::detail {

Watchdog::Watchdog(Services& services, Communicator comm, SignalWatch* signals)
    : services_(services),
      scheduler_(services.scheduler),
      rank_(comm.rank()),
      patience_seconds_(services.options.patience),
      tick_seconds_(std::clamp(patience_seconds_ / 16, 0.01, 0.25)),
      host_of_rank_(comm.all_gather_names(processor_name())),
      heartbeat_(std::make_unique<Transport>(std::move(comm)), scheduler_.topology, tick_seconds_),
      signals_(signals),
      next_warning_seconds_(patience_seconds_) {
  for (int worker = 0; worker < scheduler_.placement.threads[rank_]; ++worker)
    counters_.push_back(&scheduler_.counters[worker]);
  scheduler_.engine.set_periodic_step([this](JobId oldest) {
    try {
      heartbeat_.exchange(oldest, now_seconds());
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the next turn may do.
    }
  });
  thread_.emplace([this] { run(); }, 0);
  thread_->send();
}

Watchdog::~Watchdog() { stop(); }

void Watchdog::stop() {
  stopping_ = true;
  event_.notify();
  thread_.reset();
}

std::unique_ptr<Transport> Watchdog::leave() {
  stop();
  return heartbeat_.leave();
}

void Watchdog::run() {
  for (auto key = event_.key(); !stopping_; key = event_.key()) {
    event_.wait(key, tick_seconds_);
    try {
      if (!stopping_) tick(now_seconds());
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the next tick may do.
    }
  }
}

void Watchdog::tick(double now) {
  MpiSession::look_for_early_ends();
  if (signals_ != nullptr) signals_->look(scheduler_, now);
  if (services_.death_records != nullptr) services_.death_records->note_alive(now);
  heartbeat_.set_own(own_delays(now));
  if (host_of_rank_.size() > 1) scheduler_.engine.request_periodic_step();
  const Heartbeat::View view = heartbeat_.view(now);
  const double overdue = overdue_seconds(now);
  // Another rank may abort the job.
  if (overdue > 0 || !view.below.empty() || !view.above.empty()) try_flush_stdout();
  end_if_unwinding(view.below.silences());
  end_if_unwinding(view.above);
  if (services_.checkpointer != nullptr) end_if_overdue(view, overdue);
  warn(to_say(view), overdue);
}

Delays Watchdog::own_delays(double now) {
  Delays own;
  for (int worker = 0; worker < std::ssize(scheduler_.running); ++worker) {
    if (const auto piece = scheduler_.running[worker].look(now)) {
      own.add(Delay{rank_, piece->name, now - piece->since});
    } else if (worker < std::ssize(counters_)) {
      const double seconds = now - counters_[worker]->busy_since().value_or(now);
      if (seconds > 8 * tick_seconds_ && scheduler_.engine.oldest_job())
        own.add(Delay{rank_, "a split, a merge or a sink", seconds});
    }
  }
  return own;
}

// Rank 0 speaks for all that reach it. Rank 1 speaks where rank 0 is silent. Any other rank whose
// parent is silent has usually been spoken for, and so waits longer.
Delays Watchdog::to_say(const Heartbeat::View& view) const {
  if (rank_ == 0) return view.below;
  const bool must_wait = rank_ > 1 && !view.above.empty();
  if (view.cut_off_seconds < (must_wait ? 4 : 1) * patience_seconds_) return {};
  Delays all = view.above;
  all.add(view.below);
  return all;
}

void Watchdog::warn(const Delays& delays, double overdue) {
  const double longest = delays.longest_seconds();
  if (services_.options.progress)
    scheduler_.delay_note.set(longest >= patience_seconds_ / 10 ? delays.text(host_of_rank_, 1)
                                                                : "");
  // By then the other ranks' delays have had the time to come.
  const bool tells_of_limit = overdue >= 12 * tick_seconds_ && !delays.empty() &&
                              !std::exchange(has_warned_of_limit_, true);
  if (longest < next_warning_seconds_ && !tells_of_limit) return;
  next_warning_seconds_ = std::max(next_warning_seconds_, 2 * longest);
  const std::optional<Failure> failure = scheduler_.engine.pending_failure();
  const bool has_failed = failure && failure->kind == Failure::Kind::error;
  std::cerr << fmt::format("rivno: still waiting{}: {}{}\n",
                           overdue > 0 ? " after the time limit" : "", delays.text(host_of_rank_),
                           has_failed ? "; the run has already failed: " + failure->text : "");
}

double Watchdog::overdue_seconds(double now) {
  const double limit = services_.options.time_limit;
  if (limit == 0 || now < services_.began + limit) return 0;
  const std::optional<JobId> job = scheduler_.engine.oldest_job();
  if (std::exchange(overdue_job_, job) != job || !job) overdue_since_ = now;
  return now - overdue_since_;
}

void Watchdog::end_if_unwinding(const Delays& silences) const {
  if (!is_unwinding_ || silences.longest_seconds() < patience_seconds_) return;
  abort_job(1, fmt::format("rank {} left by an exception and waits for its tasks, but {}; "
                           "aborting the job",
                           rank_, silences.text(host_of_rank_, 1)));
}

void Watchdog::end_if_overdue(const Heartbeat::View& view, double overdue) const {
  const double grace = grace_after_limit(services_.options);
  // The others step in only where rank 0 does not.
  if (overdue < grace * (1 + 0.5 * std::min(rank_, 2))) return;
  if (rank_ > 0 && view.cut_off_seconds < grace) return;
  const Delays& delays = view.above.empty() ? view.below : view.above;
  abort_job(EX_TEMPFAIL,
            fmt::format("ending {} after the time limit{}{}; add --resume to go on from '{}'",
                        span_of_time(std::round(overdue)), delays.empty() ? "" : ", since ",
                        delays.text(host_of_rank_), services_.options.checkpoint));
}

}  // namespace rivno::detail
