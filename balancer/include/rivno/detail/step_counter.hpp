// Tells a walk through a tree when to stop, for the price of a decrement and a load at each step.
#pragma once

#include <atomic>
#include <cstdint>

namespace rivno::detail {

/// A copy of what a `StepCounter` allows, which a hot loop can keep in registers.
class StepAllowance {
 public:
  StepAllowance(std::int64_t steps, const std::atomic<std::uint32_t>& demand, std::uint32_t seen)
      : steps_left_(steps), demand_(&demand), demand_seen_(seen) {}

  /// Counts a step. False when the loop must report its steps to the counter.
  [[gnu::always_inline]] bool step() {
    return nearly_always(--steps_left_ != 0) &&
           nearly_always(demand_->load(std::memory_order_relaxed) == demand_seen_);
  }
  [[nodiscard]] std::int64_t steps_left() const { return steps_left_; }

 private:
  // With the odds of `[[likely]]`, GCC closes the loop with a jump of its own.
  [[gnu::always_inline]] static bool nearly_always(bool condition) {
    return __builtin_expect_with_probability(static_cast<long>(condition), 1, 0.9999) != 0;
  }

  std::int64_t steps_left_;
  const std::atomic<std::uint32_t>* demand_;
  std::uint32_t demand_seen_;
};

class StepCounter {
 public:
  virtual ~StepCounter() = default;

  /// Counts steps, and says whether the walk may make another.
  bool step(std::int64_t steps = 1) {
    steps_left_ -= steps;
    return (steps_left_ > 0 && demand_->load(std::memory_order_relaxed) == demand_seen_) || renew();
  }

  /// Only after `step` has said yes. The steps that are made on it must then be given to `step`.
  [[nodiscard]] StepAllowance allowance() const { return {steps_left_, *demand_, demand_seen_}; }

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
