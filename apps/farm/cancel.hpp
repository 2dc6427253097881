// Decides whether the farm is being cancelled, so that a job cut short by that gets no record.
//
// A batch system signals every process on a host, one by one and in no set order. In `sleep 9; echo
// done`, the signal may kill `sleep`, and the shell may return 0, before the keeper has had its
// own. So when an attempt ends, the keeper waits a grace period for that signal before it accepts
// the result. A long wait after every job would be too slow, so its length follows the evidence:
//
// - SIGCONT. `scancel` sends it to all processes before it sends SIGTERM to any, so the keeper has
//   always had it by the time that a job is cut short, however the job hides the damage.
// - Signs that a signal killed one of the job's processes. Slurm's time limit and `scancel
//   --signal` send no SIGCONT first.
// - Neither. A job can hide those signs, so it still waits a small share of the time that it ran.
//
// Ctrl-C and mpirun signal only the ranks, since keepers and jobs have their own sessions. The job
// is then unharmed until the keeper sees the rank's socket close, so there is no race.
#pragma once

#include <array>

#include "attempt.hpp"
#include "signal_pipe.hpp"

namespace farm {

double grace_seconds(const Attempt& attempt, bool had_sigcont);

/// It takes over the signals that stop a process, and SIGCONT.
class CancelMonitor {
 public:
  /// `rank_socket` becomes readable during a job only if the rank has ended.
  explicit CancelMonitor(int rank_socket);

  /// Either is ready once the farm is cancelled, and stays so.
  [[nodiscard]] std::array<pollfd, 2> events() const;

  [[nodiscard]] bool is_cancelled_within(double seconds) const;

  /// For an attempt that has just ended. Waits for up to its grace period.
  bool may_have_cut_short(const Attempt& attempt);

 private:
  int rank_socket_;
  SignalPipe stop_signal_;
  SignalPipe sigcont_;
};

}  // namespace farm
