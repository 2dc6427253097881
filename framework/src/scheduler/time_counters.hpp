// Each worker's time, booked to what it was doing.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include "balancer/core/activity.hpp"

namespace rivno::detail {

/// A worker is either at work, and says afterwards what it did, or paused, and says beforehand why.
/// So another thread can close the account of one that sleeps.
class alignas(64) TimeCounter {
 public:
  /// It forgets all that came before `opened`, whenever that changes.
  explicit TimeCounter(const std::atomic<double>& opened) : opened_(opened) {}

  // For the worker.
  /// Books the time since the last entry.
  void book(Activity done, double now);
  void pause(Activity why, double now);
  void resume(double now) { book(&TimeAccount::overhead_seconds, now); }

  // For any thread.
  /// All since the last time, but for a piece that is still running.
  TimeAccount take(double now);
  /// The same, with that piece, and it stays.
  TimeAccount peek(double now);
  /// The time of its last entry, unless it is paused.
  std::optional<double> busy_since();

 private:
  void enter(Activity done, Activity next, double now);
  void advance(Activity done, double now);
  void reopen_if_due();

  const std::atomic<double>& opened_;
  double last_opened_ = 0;
  std::mutex mutex_;
  TimeAccount account_;
  double last_ = 0;
  /// Null at work.
  Activity pause_ = &TimeAccount::overhead_seconds;
};

/// A rank's, by the worker's index.
class TimeCounters {
 public:
  explicit TimeCounters(int threads) { provide_for(threads); }

  // These two are for when no job is open.
  /// A run or a batch begins.
  void open(double now) { opened_ = now; }
  void provide_for(int workers);

  TimeCounter& operator[](int worker) { return counters_[worker]; }

 private:
  std::deque<TimeCounter> counters_;
  alignas(64) std::atomic<double> opened_ = 0;
};

}  // namespace rivno::detail
