// Finds out, from another thread, whether a thread of the program's is blocked in one MPI call.
#pragma once

#include <sys/types.h>

#include <boost/core/noncopyable.hpp>
#include <cstdint>
#include <ctime>
#include <optional>

namespace rivno::detail {

/// A blocked MPI call spins. So the thread counts as blocked while it never sleeps, the process's
/// other threads are idle, and a timer on its CPU clock always finds it in MPI's library, under
/// the same stack. Where any of that cannot be seen, it does not count as blocked.
///
/// One for a process. Until the first `look` it has no timer and no signal handler.
class CallSampler : boost::noncopyable {
 public:
  /// On the thread that is to be watched.
  CallSampler();
  ~CallSampler();

  /// The time since which it has been blocked, if it is.
  std::optional<double> look(double now);
  /// The caller has been in MPI itself, so the thread may have slept on MPI's lock.
  void forgive_sleeps() { sleeps_ = count_sleeps(); }

 private:
  bool start_timer();
  [[nodiscard]] std::optional<std::uint64_t> count_sleeps() const;

  pid_t thread_;
  clockid_t clock_{};
  bool has_tried_timer_ = false;
  std::optional<timer_t> timer_;
  double last_cpu_seconds_ = 0;
  // At the last time that it was not blocked.
  double since_ = 0;
  double own_cpu_seconds_ = 0;
  double process_cpu_seconds_ = 0;
  std::optional<std::uint64_t> sleeps_;
};

}  // namespace rivno::detail
