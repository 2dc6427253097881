// A rank's thread that says what a run is waiting for, and ends a job that must not wait longer.
#pragma once

#include <algorithm>
#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "base/background_thread.hpp"
#include "heartbeat.hpp"
#include "services.hpp"
#include "signal_watch.hpp"

namespace rivno::detail {

/// The seconds that a job with a checkpoint waits after `--time-limit`, before it is aborted.
inline double grace_after_limit(const Options& options) {
  return std::max(options.patience, options.time_limit / 10);
}

/// It has the progress engine drive the heartbeat, since its own thread may not call MPI.
class Watchdog {
 public:
  /// Collective. The communicator is for this alone. `signals` may be null.
  Watchdog(Services& services, Communicator comm, SignalWatch* signals);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  /// The calling thread waits for tasks only because an exception of its own is unwinding it.
  void set_unwinding(bool is_unwinding) { is_unwinding_ = is_unwinding; }

  /// With no job open. Stops the thread, and gives up the draining transport.
  std::unique_ptr<Transport> leave();

 private:
  void stop();
  void run();
  void tick(double now);
  Delays own_delays(double now);
  /// What it falls to this rank to say.
  [[nodiscard]] Delays to_say(const Heartbeat::View& view) const;
  void warn(const Delays& delays, double overdue);
  /// How long the oldest job has been open after `--time-limit`.
  double overdue_seconds(double now);
  void end_if_unwinding(const Delays& silences) const;
  void end_if_overdue(const Heartbeat::View& view, double overdue) const;

  Services& services_;
  Scheduler& scheduler_;
  const int rank_;
  const double patience_seconds_;
  const double tick_seconds_;
  const std::vector<std::string> host_of_rank_;
  /// Of the CPU's workers. They are taken at the start, since the list may grow.
  std::vector<TimeCounter*> counters_;
  Heartbeat heartbeat_;
  SignalWatch* const signals_;
  std::atomic<bool> is_unwinding_ = false;
  std::atomic<bool> stopping_ = false;
  EventCount event_;

  // The thread's own.
  /// It doubles over all runs, so that a program whose items are all slow hears little of it.
  double next_warning_seconds_;
  bool has_warned_of_limit_ = false;
  std::optional<JobId> overdue_job_;
  double overdue_since_ = 0;
  std::optional<BackgroundThread> thread_;
};

}  // namespace rivno::detail
