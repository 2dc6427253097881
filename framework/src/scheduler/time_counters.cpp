#include "time_counters.hpp"

#include <utility>

#include "base/cpu_time.hpp"

namespace rivno::detail {

void TimeCounter::book(Activity done, double now) { enter(done, nullptr, now); }

void TimeCounter::pause(Activity why, double now) {
  enter(&TimeAccount::overhead_seconds, why, now);
}

void TimeCounter::enter(Activity done, Activity next, double now) {
  const std::lock_guard lock(mutex_);
  reopen_if_due();
  const bool worked = pause_ == nullptr;
  advance(worked ? done : pause_, now);
  pause_ = next;
  // Looking takes a system call, and another process that gets the core keeps it for
  // milliseconds. A worker that only spins loses nothing to it.
  const bool changes = worked != (next == nullptr);
  const double queued = take_queued_seconds(now, changes ? 2e-3 : 50e-3);
  if (worked) account_.foreign_seconds += queued;
}

void TimeCounter::advance(Activity done, double now) {
  if (now > last_) account_.*done += now - std::exchange(last_, now);
}

void TimeCounter::reopen_if_due() {
  if (opened_ == last_opened_) return;
  account_ = {};
  last_ = last_opened_ = opened_;
  pause_ = &TimeAccount::overhead_seconds;
}

TimeAccount TimeCounter::take(double now) {
  const std::lock_guard lock(mutex_);
  reopen_if_due();
  if (pause_ != nullptr) advance(pause_, now);
  return std::exchange(account_, {});
}

TimeAccount TimeCounter::peek(double now) {
  const std::lock_guard lock(mutex_);
  reopen_if_due();
  TimeAccount all = account_;
  if (now > last_) all.*(pause_ != nullptr ? pause_ : &TimeAccount::compute_seconds) += now - last_;
  return all;
}

std::optional<double> TimeCounter::busy_since() {
  const std::lock_guard lock(mutex_);
  return pause_ == nullptr ? std::optional(last_) : std::nullopt;
}

void TimeCounters::provide_for(int workers) {
  while (std::ssize(counters_) < workers) counters_.emplace_back(opened_);
}

}  // namespace rivno::detail
