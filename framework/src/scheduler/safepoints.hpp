// Lets a snapshot see a job's workers without waiting for their pieces.
#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
#include <functional>
#include <mutex>

namespace rivno::detail {

class WorkerResults;

/// A worker holds its lock whenever it is in the job, but for its safepoints: the
/// times in which it computes or splits. What it then has stays as it is, and a snapshot may read
/// it.
class Safepoints {
 public:
  struct alignas(64) WorkerLock {
    explicit WorkerLock(Safepoints& its_owner) : owner(its_owner) {}
    void lock() {
      // Or a busy worker would take its lock back before the snapshot's thread had woken.
      if (owner.wanted_) const std::lock_guard turn(owner.turnstile_);
      mutex.lock();
    }
    void unlock() { mutex.unlock(); }

    Safepoints& owner;
    std::mutex mutex;
    /// Null until the worker has had work.
    const WorkerResults* results = nullptr;
    /// The worker holds work that it cannot show at present.
    bool declines = false;
  };

  /// One safepoint. It does nothing with a null lock.
  class Released {
   public:
    explicit Released(WorkerLock* lock) : lock_(lock) {
      if (lock_ != nullptr) lock_->unlock();
    }
    Released(const Released&) = delete;
    Released& operator=(const Released&) = delete;
    ~Released() {
      if (lock_ != nullptr) lock_->lock();
    }

   private:
    WorkerLock* lock_;
  };

  explicit Safepoints(int workers) {
    for (int worker = 0; worker < workers; ++worker) locks_.emplace_back(*this);
  }
  WorkerLock& operator[](int worker) { return locks_[worker]; }

  /// A snapshot waits for a worker's lock. It will be over when a safepoint that begins now ends.
  [[nodiscard]] bool is_wanted() const { return wanted_; }

  /// Calls `look` while every worker is at a safepoint, or outside the job, unless one declines.
  void hold_all(const std::function<void()>& look) {
    const std::lock_guard turn(turnstile_);
    wanted_ = true;
    std::deque<std::lock_guard<std::mutex>> held;
    for (WorkerLock& lock : locks_) held.emplace_back(lock.mutex);
    wanted_ = false;
    if (std::ranges::none_of(locks_, &WorkerLock::declines)) look();
  }

 private:
  std::atomic<bool> wanted_ = false;
  std::mutex turnstile_;
  std::deque<WorkerLock> locks_;
};

}  // namespace rivno::detail
