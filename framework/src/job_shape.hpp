// What every part of the runtime needs to know about a job.
#pragma once

#include <rivno/balancer/thief.hpp>
#include <vector>

namespace rivno::detail {

/// A worker's place in a job.
struct Post {
  static constexpr int cpu = -1;

  /// The GPU's number, or `cpu`.
  int device = cpu;
  /// In CPU threads. 0 for the one worker of a rank that computes nothing, and only merges.
  double worth = 1;
};

struct JobShape {
  [[nodiscard]] int workers() const { return static_cast<int>(posts.size()); }

  Supply supply;
  int rank = 0;
  int ranks = 1;
  /// This rank's workers: CPU threads, then GPU lanes.
  std::vector<Post> posts;
  // On all ranks. `all_workers` counts the CPU threads that there would be without GPUs.
  double all_workers = 1;
  double all_worth = 1;
  bool has_gpus = false;
  /// Workers note where their time goes, for the next run's first distribution.
  bool learns_layout = false;
};

}  // namespace rivno::detail
