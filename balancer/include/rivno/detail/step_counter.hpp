// Tells a walk through a tree when to stop, for the price of a decrement and a load at each step.
#pragma once

#include <atomic>
#include <cstdint>

namespace rivno::detail {

class StepCounter {
 public:
  virtual ~StepCounter() = default;

  /// Counts steps, and says whether the walk may make another.
  bool step(std::int64_t steps = 1) {
    steps_left_ -= steps;
    return (steps_left_ > 0 && demand_->load(std::memory_order_relaxed) == demand_seen_) || renew();
  }

 protected:
  /// `demand` changes whenever someone wants work.
  explicit StepCounter(const std::atomic<std::uint32_t>& demand) : demand_(&demand) {}

  void allow(std::int64_t steps) { steps_left_ = steps; }
  [[nodiscard]] std::int64_t steps_left() const { return steps_left_; }

  /// Whether anyone has wanted work since the last call.
  bool take_demand() {
    const std::uint32_t before = demand_seen_;
    demand_seen_ = demand_->load(std::memory_order_relaxed);
    return demand_seen_ != before;
  }

 private:
  /// The allowed steps are used up, or someone wants work.
  virtual bool renew() = 0;

  const std::atomic<std::uint32_t>* demand_;
  std::uint32_t demand_seen_ = 0;
  std::int64_t steps_left_ = 0;
};

}  // namespace rivno::detail
