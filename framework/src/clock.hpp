// Time, and how a thread waits for something that cannot wake it.
#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace rivno::detail {

inline double now_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// A brief spin, then naps that grow with the wait, so that the delay is a small share of it.
class Backoff {
 public:
  static constexpr double usual_nap_seconds = 1e-3;

  explicit Backoff(double spin_seconds) : spin_seconds_(spin_seconds) {}

  void reset() { since_ = now_seconds(); }
  [[nodiscard]] double waited_seconds() const { return now_seconds() - since_; }
  /// A transfer moves only while it is polled, so it earns a longer spin, though not an endless
  /// one: the other end may be away.
  [[nodiscard]] bool spinning(bool transferring = false) const {
    return waited_seconds() < (transferring ? 50e-3 : spin_seconds_);
  }
  [[nodiscard]] double nap_seconds() const {
    const double waited = waited_seconds();
    return waited > 0.1 ? 2 * usual_nap_seconds : std::clamp(waited / 8, 20e-6, usual_nap_seconds);
  }

  /// One step of a wait that has no doorbell.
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
