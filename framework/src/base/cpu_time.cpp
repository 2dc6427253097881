#include "cpu_time.hpp"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>
#include <fstream>
#include <utility>

namespace rivno::detail {
namespace {

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

double thread_cpu_seconds() { return seconds_on(CLOCK_THREAD_CPUTIME_ID); }

OtherThreadsLoad::OtherThreadsLoad() { pthread_getcpuclockid(pthread_self(), &own_clock_); }

// The one thread usually spins, and so shows how much of a crowded core a busy thread gets.
bool OtherThreadsLoad::have_worked(double now) {
  const double own = seconds_on(own_clock_);
  const double others = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - own;
  const double least_seconds = std::max(0.2 * (own - std::exchange(own_seconds_, own)),
                                        0.005 * (now - std::exchange(last_call_, now)));
  return others - std::exchange(others_seconds_, others) > least_seconds;
}

double take_queued_seconds(double now, double interval_seconds) {
  thread_local double looked_at = 0;
  thread_local double last_away = 0;
  thread_local std::uint64_t last_nanoseconds = 0;
  thread_local long last_sleeps = -1;
  static std::atomic<bool> is_absent = false;
  if (now - looked_at < interval_seconds || is_absent.load(std::memory_order_relaxed)) return 0;
  looked_at = now;

  // Time away from the core includes a task's own sleep and I/O, so only the file can tell what was
  // taken. But that costs tens of microseconds, and a thread that was hardly away is spared it.
  const double away = now - thread_cpu_seconds();
  constexpr double least_away_seconds = 2e-3;
  if (away - last_away < least_away_seconds) return 0;
  const double away_seconds = away - std::exchange(last_away, away);

  // It is not kept open, since a rank may have more threads than descriptors.
  std::uint64_t running = 0;
  std::uint64_t queued = 0;
  if (!(std::ifstream("/proc/thread-self/schedstat") >> running >> queued)) {
    is_absent = errno == ENOENT;
    return 0;
  }
  const auto queued_nanoseconds =
      static_cast<double>(queued - std::exchange(last_nanoseconds, queued));
  // A thread that never slept lost all of it, and that includes what a hypervisor took.
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  const bool slept = std::exchange(last_sleeps, usage.ru_nvcsw) != usage.ru_nvcsw;
  return slept ? 1e-9 * queued_nanoseconds : away_seconds;
}

}  // namespace rivno::detail
