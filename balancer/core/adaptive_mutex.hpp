// A mutex that spins before it sleeps. Most of our locks are held for under a microsecond, and a
// sleep costs tens of them.
#pragma once

#include <atomic>
#include <mutex>

namespace rivno::detail {

/// For the body of a spin loop.
inline void relax_cpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

class AdaptiveMutex {
 public:
  void lock() {
    constexpr int most_spins = 500;
    for (int spin = 0; spin < most_spins; ++spin) {
      if (try_lock()) return;
      relax_cpu();
    }
    mutex_.lock();
    is_held_.store(true, std::memory_order_relaxed);
  }
  bool try_lock() {
    if (is_held_.load(std::memory_order_relaxed) || !mutex_.try_lock()) return false;
    is_held_.store(true, std::memory_order_relaxed);
    return true;
  }
  void unlock() {
    is_held_.store(false, std::memory_order_relaxed);
    mutex_.unlock();
  }

 private:
  /// Spinning threads only read this, and so leave the cache line to the holder.
  std::atomic<bool> is_held_ = false;
  std::mutex mutex_;
};

}  // namespace rivno::detail
