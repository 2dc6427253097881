// Lets a snapshot see a job's workers without waiting for their pieces.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>

namespace rivno::detail {

class Slicer;

/// A worker holds its safepoint whenever it has work of the job in its hands, except while it
/// computes. What it then has is in its slicer, and stays as it is.
class Safepoints {
 public:
  struct alignas(64) Safepoint {
    explicit Safepoint(Safepoints& its_room) : room(its_room) {}

    void lock() {
      // Or a busy worker would take its safepoint back before the snapshot's thread had woken.
      if (room.wanted_) const std::lock_guard turn(room.turnstile_);
      mutex.lock();
    }
    void unlock() { mutex.unlock(); }

    Safepoints& room;
    std::mutex mutex;
    const Slicer* slicer = nullptr;
  };

  explicit Safepoints(int workers) {
    for (int worker = 0; worker < workers; ++worker) safepoints_.emplace_back(*this);
  }

  Safepoint& operator[](int worker) { return safepoints_[worker]; }

  /// Calls `look` while no worker is at its safepoint.
  void hold_all(const std::function<void()>& look) {
    const std::lock_guard turn(turnstile_);
    wanted_ = true;
    std::deque<std::lock_guard<std::mutex>> held;
    for (Safepoint& safepoint : safepoints_) held.emplace_back(safepoint.mutex);
    wanted_ = false;
    look();
  }

 private:
  std::atomic<bool> wanted_ = false;
  std::mutex turnstile_;
  std::deque<Safepoint> safepoints_;
};

}  // namespace rivno::detail
