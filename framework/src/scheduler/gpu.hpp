// What a worker computes with: a CPU thread's executor, or one of a GPU's.
#pragma once

#include <memory>
#include <mutex>
#include <rivno/detail/work.hpp>

#include "base/clock.hpp"

namespace rivno::detail {

/// A GPU for the length of a job. Each of its executors has a thread, which sleeps through its
/// launch, so that with two the next launch is queued, and copies run, while a kernel does.
class Gpu {
 public:
  Gpu(int its_number, GpuOffer its_offer) : number(its_number), offer(std::move(its_offer)) {}

  /// Calls `launch`, and counts the time in which any executor is inside one.
  template <class Launch>
  void occupy(const Launch& launch) {
    count(+1);
    launch();
    count(-1);
  }
  [[nodiscard]] double busy_seconds() const { return busy_seconds_; }

  int number;
  GpuOffer offer;

 private:
  void count(int change) {
    const std::lock_guard lock(mutex_);
    const double now = now_seconds();
    if (launches_ > 0) busy_seconds_ += now - changed_at_;
    changed_at_ = now;
    launches_ += change;
  }

  std::mutex mutex_;
  int launches_ = 0;
  double changed_at_ = 0;
  double busy_seconds_ = 0;
};

struct WorkerDevice {
  /// Null for a CPU executor that is not open yet.
  std::unique_ptr<Executor> executor;
  /// Null on the CPU.
  Gpu* gpu = nullptr;
};

}  // namespace rivno::detail
