// Decides whether the farm is being cancelled, so that a job cut short by that gets no record.
//
// A batch system signals every process on a host, one by one and in no set order. In `sleep 9; echo
// done`, the signal may kill `sleep`, and the shell may return 0, before the helper process has had
// its own. So the helper holds each record for a grace period, while it runs the next jobs, and
// drops it if the signal comes. A cancel thus also drops the records of jobs that had just
// finished. To keep those few, the period is shorter after a very short attempt, unless there is
// evidence:
//
// - SIGCONT. `scancel` sends it to all processes before it sends SIGTERM to any, so the helper has
//   always had it by the time that a job is cut short.
// - Signs that a signal killed one of the job's processes. Slurm's time limit and `scancel
//   --signal` send no SIGCONT first.
//
// Ctrl-C and mpirun signal only the ranks, since helpers and jobs have their own sessions. The job
// is then unharmed until the helper sees the rank's socket close, so there is no race.
#pragma once

#include <array>

#include "attempt.hpp"
#include "signal_pipe.hpp"

namespace farm {

/// The period that the attempt itself calls for, apart from any SIGCONT.
double grace_seconds(const Attempt& attempt);

/// It takes over the signals that stop a process, and SIGCONT.
class CancelMonitor {
 public:
  /// `rank_socket` becomes readable during a job only if the rank has ended.
  explicit CancelMonitor(int rank_socket);

  /// Either is ready once the farm is cancelled, and stays so.
  [[nodiscard]] std::array<pollfd, 2> events() const;

  [[nodiscard]] bool is_cancelled_within(double seconds) const;

  /// For use between jobs, when a readable socket may also hold the rank's next request.
  [[nodiscard]] pollfd stop_signal_event() const { return stop_signal_.event(); }

  /// For an attempt that has just ended, as a time of `monotonic_seconds`.
  double end_of_grace(const Attempt& attempt);

 private:
  int rank_socket_;
  cli::SignalPipe stop_signal_;
  cli::SignalPipe sigcont_;
  double end_of_sigcont_grace_ = 0;
};

}  // namespace farm
