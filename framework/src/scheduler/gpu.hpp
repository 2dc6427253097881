// A GPU and its executors, for the length of a job.
#pragma once

#include <mutex>
#include <rivno/detail/work.hpp>

#include "base/clock.hpp"

namespace rivno::detail {

/// Each executor has a worker, which waits for its launch, so that with two the next launch is
/// queued, and copies run, while a kernel does.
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

}  // namespace rivno::detail
