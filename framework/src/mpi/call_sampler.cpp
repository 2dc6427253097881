#include "call_sampler.hpp"

#include <fmt/format.h>
#include <mpi.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <string>
#include <utility>

#include "balancer/core/random.hpp"
#include "base/loaded_objects.hpp"

namespace rivno::detail {
namespace {

AddressRange mpi_code;
/// How many samples in a row had the same caller, or `broken`.
std::atomic<std::int64_t> samples = 0;
constexpr std::int64_t broken = -1;

// The registers that a call preserves, by their DWARF numbers.
#if defined(__x86_64__)
constexpr std::array preserved_registers{3, 6, 12, 13, 14, 15};
#elif defined(__aarch64__)
constexpr std::array preserved_registers{19, 20, 21, 22, 23, 24, 25, 26, 27, 28};
#else
constexpr std::array<int, 0> preserved_registers{};
#endif

/// The frame that called MPI's outermost one.
struct Caller {
  int frames = 0;
  bool follows_mpi = false;
  std::uint64_t hash = 0;
  std::uintptr_t stack_begin = 0;
  std::uintptr_t stack_end = 0;
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* frame, void* state) {
  Caller& caller = *static_cast<Caller*>(state);
  const std::uintptr_t code = _Unwind_GetIP(frame);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as numbers.
  const bool is_in_mpi = mpi_code.contains(reinterpret_cast<const void*>(code));
  caller.stack_end = _Unwind_GetCFA(frame);
  if (std::exchange(caller.follows_mpi, is_in_mpi) && !is_in_mpi) {
    caller.stack_begin = caller.stack_end;
    caller.hash = code;
    for (const int number : preserved_registers)
      caller.hash = scramble(caller.hash) + _Unwind_GetGR(frame, number);
  }
  return ++caller.frames < 128 ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// A hash of the caller's registers and stack, or 0 outside MPI. A loop of calls that return has its
// counter in one of them, though nearly every sample finds it inside MPI.
[[gnu::no_sanitize("address", "thread")]] std::uint64_t caller_of_mpi() {
  Caller caller;
  _Unwind_Backtrace(visit_frame, &caller);
  if (caller.stack_begin == 0) return 0;
  constexpr std::uintptr_t most_bytes = 32 << 10;
  const std::uintptr_t end = std::min(caller.stack_end, caller.stack_begin + most_bytes);
  for (std::uintptr_t word = caller.stack_begin; word < end; word += sizeof word) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): as above.
    caller.hash = scramble(caller.hash) + *reinterpret_cast<const volatile std::uintptr_t*>(word);
  }
  return caller.hash;
}

void take_sample(int /*signal*/) {
  static std::atomic<std::uint64_t> last_caller = 0;
  std::int64_t count = samples;
  if (count == broken) return;
  const int saved_errno = errno;
  const std::uint64_t caller = caller_of_mpi();
  const bool is_same = last_caller.exchange(caller) == caller || count == 0;
  samples.compare_exchange_strong(count, caller != 0 && is_same ? count + 1 : broken);
  errno = saved_errno;
}

// The highest real-time signal that the program does not handle.
int take_free_signal() {
  for (int number = SIGRTMAX - 1; number >= SIGRTMIN; --number) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = take_sample;
    action.sa_flags = SA_RESTART;
    if (sigaction(number, &action, nullptr) == 0) return number;
  }
  return 0;
}

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return double(time.tv_sec) + 1e-9 * double(time.tv_nsec);
}

}  // namespace

CallSampler::CallSampler() : thread_(static_cast<pid_t>(syscall(SYS_gettid))) {
  pthread_getcpuclockid(pthread_self(), &clock_);
}

CallSampler::~CallSampler() {
  if (timer_) timer_delete(*timer_);
}

// Such a timer fires only while the thread runs, so it cuts no sleep of the program's short.
bool CallSampler::start_timer() {
  mpi_code = code_of_library(reinterpret_cast<const void*>(&PMPI_Barrier));
  if (mpi_code.bytes == 0) return false;
  // The first backtrace may bind symbols, which a signal handler must not.
  caller_of_mpi();
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = take_free_signal();
  // Its public name is missing from glibc before 2.41.
  event._sigev_un._tid = thread_;
  timer_t timer{};
  if (event.sigev_signo == 0 || timer_create(clock_, &event, &timer) != 0) return false;
  timer_ = timer;
  const itimerspec every_2_ms{{0, 2'000'000}, {0, 2'000'000}};
  return timer_settime(timer, 0, &every_2_ms, nullptr) == 0;
}

std::optional<std::uint64_t> CallSampler::count_sleeps() const {
  std::ifstream status(fmt::format("/proc/self/task/{}/status", thread_));
  for (std::string word; status >> word;) {
    std::uint64_t count = 0;
    if (word == "voluntary_ctxt_switches:" && status >> count) return count;
  }
  return std::nullopt;
}

std::optional<double> CallSampler::look(double now) {
  constexpr std::int64_t least_samples = 50;
  if (!std::exchange(has_tried_timer_, true)) start_timer();
  if (!timer_) return std::nullopt;
  const std::optional<std::uint64_t> sleeps = count_sleeps();
  const double own = seconds_on(clock_);
  const double process = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  const bool is_alone = process - process_cpu_seconds_ < 1.1 * (own - own_cpu_seconds_) + 0.05;
  // A thread that has gone to sleep takes no samples, and its count of sleeps says so only once.
  const bool has_run = own > std::exchange(last_cpu_seconds_, own);
  if (const auto count = samples.load();
      count != broken && sleeps && sleeps == sleeps_ && is_alone && has_run)
    return count >= least_samples ? std::optional(since_) : std::nullopt;
  samples = 0;
  since_ = now;
  sleeps_ = sleeps;
  own_cpu_seconds_ = own;
  process_cpu_seconds_ = process;
  return std::nullopt;
}

}  // namespace rivno::detail
