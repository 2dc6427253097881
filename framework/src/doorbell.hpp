// Wakes sleeping threads. Ringing costs no system call while nobody sleeps.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace rivno::detail {

/// Take a ticket, test the condition, then wait with that ticket: no ring in between is lost.
class Doorbell {
 public:
  using Ticket = std::uint64_t;
  static constexpr double very_long_seconds = 3600;

  [[nodiscard]] Ticket ticket() const { return rings_; }

  void ring() {
    ++rings_;
    if (sleepers_ == 0) return;
    // A sleeper that has tested its ticket is asleep by the time the mutex is free.
    mutex_.lock();
    mutex_.unlock();
    woken_.notify_all();
  }

  void wait(Ticket ticket, double seconds = very_long_seconds) {
    std::unique_lock lock(mutex_);
    ++sleepers_;
    woken_.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return rings_ != ticket; });
    --sleepers_;
  }

 private:
  std::atomic<Ticket> rings_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable woken_;
};

}  // namespace rivno::detail
