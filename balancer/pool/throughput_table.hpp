// The measured speeds of a rank's workers, which decide how they share work in a job with GPUs.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "balancer/policy/gpu_head_start.hpp"
#include "balancer/policy/speed.hpp"
#include "job_shape.hpp"

namespace rivno::detail {

/// Safe for all threads. In a job with no GPU it measures nothing, and all workers are alike.
class ThroughputTable {
 public:
  explicit ThroughputTable(const JobShape& shape);

  /// `least_items` is the least that the worker takes at a time; 0 where items have no sizes.
  void record(int worker, std::uint64_t items, double seconds, std::uint64_t least_items);

  [[nodiscard]] Speed of_rank() const;
  [[nodiscard]] double share(int thief, int lender, std::uint64_t lender_items) const;

  [[nodiscard]] bool is_held_back(int worker) const { return head_start_.holds_back(worker); }
  /// Whether the worker has other devices beside it, and could delay them.
  [[nodiscard]] bool could_hold_up(int worker) const;
  /// These two take the items that are left on the rank.
  [[nodiscard]] bool stands_aside(int worker, double items) const;
  [[nodiscard]] double fair_part(int worker, double items) const;

 private:
  struct alignas(64) Entry {
    RateMeter lasting{50e-3};
    RateMeter lately{0.5e-3};
    std::atomic<double> lasting_items_per_second = 0;
    std::atomic<double> items_per_second = 0;
    double last_least_seconds = 0;
    std::atomic<double> least_seconds = 0;
  };

  [[nodiscard]] Speed of(int worker) const;
  [[nodiscard]] bool makes_room(int worker) const;

  const std::vector<WorkerSlot>& slots_;
  std::vector<Entry> entries_;
  bool mixed_;
  GpuHeadStart head_start_;
  int gpus_ = 0;
};

}  // namespace rivno::detail
