// How long threads have had a core, and how long they were ready to run without one.
#pragma once

#include <ctime>

namespace rivno::detail {

double thread_cpu_seconds();

/// Since the last answer that was not 0. It does not look within `interval_seconds` of its last
/// look.
double take_queued_seconds(double now, double interval_seconds);

/// The processor time of all threads but the one that made this object.
class OtherThreadsLoad {
 public:
  OtherThreadsLoad();

  /// Whether they have done notable work since the last call. From any thread.
  bool have_worked(double now);

 private:
  clockid_t own_clock_{};
  double last_call_ = 0;
  double own_seconds_ = 0;
  double others_seconds_ = 0;
};

}  // namespace rivno::detail
