#include "signals.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace rivno::detail {
namespace {

constexpr std::array watched_signals{SIGTERM, SIGINT, SIGUSR1};

std::atomic<bool> signal_heard = false;
std::mutex watch_mutex;
int watches = 0;
std::array<struct sigaction, watched_signals.size()> old_actions;

}  // namespace

SignalWatch::SignalWatch() {
  const std::lock_guard lock(watch_mutex);
  if (watches++ > 0) return;
  struct sigaction action{};
  action.sa_handler = [](int) { signal_heard = true; };
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < watched_signals.size(); ++i) {
    sigaction(watched_signals[i], &action, &old_actions[i]);
  }
}

SignalWatch::~SignalWatch() {
  const std::lock_guard lock(watch_mutex);
  if (--watches > 0) return;
  for (std::size_t i = 0; i < watched_signals.size(); ++i) {
    sigaction(watched_signals[i], &old_actions[i], nullptr);
  }
}

bool SignalWatch::has_heard() { return signal_heard; }

void block_signals_here() {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int number : watched_signals) sigaddset(&blocked, number);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
}

}  // namespace rivno::detail
