#include "crash_report.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <utility>

#include "base/signal_names.hpp"
#include "running_piece.hpp"

namespace rivno::detail {
namespace {

constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
// A program's handler may recover from any number of faults.
constexpr int most_crash_lines = 8;

std::array<struct sigaction, NSIG> actions_before_crash_report;
std::atomic<void (*)(const Crash&)> crash_observer = nullptr;
std::atomic<int> crash_lines = 0;
std::atomic<int> crashing_rank = 0;
pid_t reporting_process = 0;
constinit thread_local bool reports_crashes = false;

/// Room for the handlers, the program's too, on a thread whose own stack is full.
class SignalStack : boost::noncopyable {
 public:
  SignalStack() {
    stack_t stack{};
    if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
    memory_ = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stack = {.ss_sp = memory_, .ss_flags = 0, .ss_size = bytes};
    if (memory_ != MAP_FAILED) sigaltstack(&stack, nullptr);
  }
  ~SignalStack() {
    if (memory_ == MAP_FAILED) return;
    stack_t stack{};
    sigaltstack(nullptr, &stack);
    const bool is_own = stack.ss_sp == memory_;
    stack.ss_flags = SS_DISABLE;
    // That fails where a handler has called `exit`, and is still on this stack.
    if (!is_own || sigaltstack(&stack, nullptr) == 0) munmap(memory_, bytes);
  }

 private:
  static constexpr std::size_t bytes = 256 << 10;
  void* memory_ = MAP_FAILED;
};

void report_crash(int signal) {
  Crash crash{signal};
  const RunningPiece::Scope* const piece = RunningPiece::Scope::of_this_thread();
  if (piece != nullptr) crash.items = piece->write_name(crash.place);
  if (const auto observer = crash_observer.load()) observer(crash);
  if (!reports_crashes || ++crash_lines > most_crash_lines) return;

  FixedText line;
  line.add("rivno: rank {} got {} in {}{}\n", crashing_rank.load(), name_of_signal(signal).view(),
           piece != nullptr ? crash.place.view() : "a split, a merge, a sink or the like",
           piece != nullptr && piece->has_rows()
               ? "; with {.isolate = true}, a crash fails only its own item"
               : "");
  [[maybe_unused]] const auto written =
      write(STDERR_FILENO, line.view().data(), line.view().size());
}

void on_crash_signal(int signal, siginfo_t* info, void* context) {
  const int error = errno;
  // A signal that another process has sent is no item's doing.
  const bool is_own = info == nullptr || info->si_code > 0 || info->si_pid == getpid();
  if (is_own && getpid() == reporting_process) report_crash(signal);
  errno = error;

  const struct sigaction& before = actions_before_crash_report[signal];
  if (before.sa_handler == SIG_DFL) {
    // It stays blocked until this returns, so a core dump shows the place of the crash.
    sigaction(signal, &before, nullptr);
    std::raise(signal);
  } else if ((before.sa_flags & SA_SIGINFO) != 0) {
    before.sa_sigaction(signal, info, context);
  } else {
    before.sa_handler(signal);
  }
}

// Only once: a handler that the program installs later may pass its signals on to this one.
void handle_crash_signals() {
  reporting_process = getpid();
  for (const int signal : crash_signals) {
    struct sigaction& before = actions_before_crash_report[signal];
    sigaction(signal, nullptr, &before);
    if (before.sa_handler == SIG_IGN) continue;
    struct sigaction action = before;
    action.sa_sigaction = on_crash_signal;
    action.sa_flags |= SA_SIGINFO | SA_ONSTACK;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

void observe_crashes(void (*observer)(const Crash&)) { crash_observer = observer; }

void report_crashes_as(int world_rank) { crashing_rank = world_rank; }

CrashReport::CrashReport() : was_on_(std::exchange(reports_crashes, true)) {
  [[maybe_unused]] static const bool has_handlers = (handle_crash_signals(), true);
  [[maybe_unused]] thread_local const SignalStack stack;
}

CrashReport::~CrashReport() { reports_crashes = was_on_; }

}  // namespace rivno::detail
