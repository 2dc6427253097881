// Wakes sleeping threads. Notifying costs no system call while nobody sleeps.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace rivno::detail {

/// Take a key, test the condition, then wait with that key: no `notify` in between is lost.
class EventCount {
 public:
  using Key = std::uint64_t;
  static constexpr double very_long_seconds = 3600;

  [[nodiscard]] Key key() const { return count_; }

  void notify() {
    ++count_;
    if (sleepers_ == 0) return;
    // A sleeper that has tested its key is asleep by the time the mutex is free.
    mutex_.lock();
    mutex_.unlock();
    woken_.notify_all();
  }

  void wait(Key key, double seconds = very_long_seconds) {
    std::unique_lock lock(mutex_);
    ++sleepers_;
    woken_.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return count_ != key; });
    --sleepers_;
  }

 private:
  std::atomic<Key> count_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable woken_;
};

}  // namespace rivno::detail
