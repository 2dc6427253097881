// How a job is spread over ranks and workers.
#pragma once

#include <vector>

#include "balancer/policy/plan.hpp"
#include "balancer/policy/short_run.hpp"

namespace rivno::detail {

/// A worker's place in a job.
struct WorkerSlot {
  static constexpr int cpu = -1;

  /// The GPU's number, or `cpu`.
  int device = cpu;
  /// In CPU threads. 0 for the one worker of a rank that computes nothing, and only merges.
  double weight = 1;
};

struct JobShape {
  [[nodiscard]] int workers() const { return static_cast<int>(slots.size()); }

  StealPlan steal_plan;
  Grain grain{};
  int rank = 0;
  int ranks = 1;
  /// This rank's workers: CPU threads, then GPU executors.
  std::vector<WorkerSlot> slots;
  // On all ranks. `all_workers` counts the CPU threads that there would be without GPUs.
  double all_workers = 1;
  double total_weight = 1;
  bool has_gpus = false;
  /// A result takes long to send or to merge.
  bool has_heavy_result = false;
  /// On this rank: see `GpuHeadStart`.
  bool gpu_starts_alone = false;
  /// Workers note where their time goes, for the next run's first distribution.
  bool learns_layout = false;
  ShortRun short_run{};
  /// Workers' reports travel with their results, so a job that succeeds ends with its outcome, and
  /// no records come up.
  bool ends_with_outcome = false;
  /// Something reads this rank's record on rank 0.
  bool sends_records = true;
};

}  // namespace rivno::detail
