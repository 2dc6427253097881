#include "signals.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace rivno::detail {
namespace {

constexpr std::array handled_signals{SIGTERM, SIGINT, SIGUSR1};

std::atomic<bool> signal_received = false;
std::mutex handlers_mutex;
int handler_users = 0;
std::array<struct sigaction, handled_signals.size()> old_actions;

}  // namespace

SignalHandlers::SignalHandlers() {
  const std::lock_guard lock(handlers_mutex);
  if (handler_users++ > 0) return;
  struct sigaction action{};
  action.sa_handler = [](int) { signal_received = true; };
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < handled_signals.size(); ++i) {
    sigaction(handled_signals[i], &action, &old_actions[i]);
  }
}

SignalHandlers::~SignalHandlers() {
  const std::lock_guard lock(handlers_mutex);
  if (--handler_users > 0) return;
  for (std::size_t i = 0; i < handled_signals.size(); ++i) {
    sigaction(handled_signals[i], &old_actions[i], nullptr);
  }
}

bool SignalHandlers::was_signalled() { return signal_received; }

void block_signals_here() {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int number : handled_signals) sigaddset(&blocked, number);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
}

}  // namespace rivno::detail
