// Time, and how a thread waits for something that cannot wake it.
#pragma once

#include <chrono>
#include <thread>

#include "balancer/core/adaptive_mutex.hpp"
#include "balancer/policy/waiting.hpp"

namespace rivno::detail {

inline double now_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// A brief spin, then naps.
class Backoff {
 public:
  explicit Backoff(double spin_seconds) : spin_seconds_(spin_seconds) {}

  void reset() { since_ = now_seconds(); }
  [[nodiscard]] double waited_seconds() const { return now_seconds() - since_; }
  /// A transfer moves only while it is polled, so it earns a longer spin, though not an endless
  /// one: the other end may be away.
  [[nodiscard]] bool spinning(bool transferring = false) const {
    return waited_seconds() < (transferring ? 50e-3 : spin_seconds_);
  }
  [[nodiscard]] double nap_seconds() const { return waiting::idle_nap_seconds(waited_seconds()); }

  /// One step of a spin, which keeps the core for the first `busy_seconds`.
  void spin(double busy_seconds) const {
    waited_seconds() < busy_seconds ? relax_cpu() : std::this_thread::yield();
  }

  /// One step of a wait that has no event count.
  void pause(bool transferring = false) const {
    if (spinning(transferring)) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::duration<double>(nap_seconds()));
    }
  }

 private:
  double spin_seconds_;
  double since_ = now_seconds();
};

}  // namespace rivno::detail
