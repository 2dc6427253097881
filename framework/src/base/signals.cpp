#include "signals.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace rivno::detail {
namespace {

constexpr std::array handled_signals{SIGTERM, SIGINT, SIGUSR1};

std::atomic<int> signal_received = 0;
std::mutex handlers_mutex;
int handler_users = 0;
std::array<struct sigaction, handled_signals.size()> old_actions;

void note_signal(int number) { signal_received = number; }

struct sigaction action_of(int number) {
  struct sigaction action{};
  sigaction(number, nullptr, &action);
  return action;
}

// A handler that the program has installed meanwhile stays.
void restore_old_actions() {
  for (std::size_t i = 0; i < handled_signals.size(); ++i) {
    if (action_of(handled_signals[i]).sa_handler == note_signal)
      sigaction(handled_signals[i], &old_actions[i], nullptr);
  }
}

// A forked child has no thread that would act on a signal. One that comes before the child has its
// old handlers back must wait until it has.
void restore_in_children() {
  static thread_local sigset_t old_mask;
  static constexpr auto before = [] {
    pthread_sigmask(SIG_BLOCK, nullptr, &old_mask);
    block_signals_here();
    handlers_mutex.lock();
  };
  static constexpr auto after = [] {
    handlers_mutex.unlock();
    pthread_sigmask(SIG_SETMASK, &old_mask, nullptr);
  };
  pthread_atfork(before, after, [] {
    if (handler_users > 0) restore_old_actions();
    after();
  });
}

}  // namespace

SignalHandlers::SignalHandlers(Scope scope) {
  static std::once_flag once;
  std::call_once(once, restore_in_children);
  const std::lock_guard lock(handlers_mutex);
  ++handler_users;
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < handled_signals.size(); ++i) {
    const auto current = action_of(handled_signals[i]).sa_handler;
    if (scope == Scope::all ? current != note_signal : current == SIG_DFL)
      sigaction(handled_signals[i], &action, &old_actions[i]);
  }
}

SignalHandlers::~SignalHandlers() {
  const std::lock_guard lock(handlers_mutex);
  if (--handler_users == 0) restore_old_actions();
}

bool SignalHandlers::is_handled(int signal) {
  return std::ranges::count(handled_signals, signal) > 0;
}

int SignalHandlers::last_signal() { return signal_received; }

void block_signals_here() {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int number : handled_signals) sigaddset(&blocked, number);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
}

}  // namespace rivno::detail
