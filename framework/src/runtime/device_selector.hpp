// Decides which devices compute a run, and opens this rank's GPUs.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <rivno/options.hpp>
#include <string>
#include <vector>

#include "config/placement.hpp"
#include "scheduler/job.hpp"

namespace rivno::detail {

class DeviceSelector {
 public:
  /// Runs a job with no pieces, and returns its result.
  using MergeRanks = std::function<Opaque(Work&)>;

  DeviceSelector(const Options& options, const Placement& placement, int rank);

  /// Collective. Sets the order's executors and capacities.
  void equip(Work& work, JobOrder& order, const MergeRanks& merge_ranks);
  /// Once this is false, `equip` runs no job and is safe for all threads, as it always is for work
  /// with no GPU form.
  [[nodiscard]] bool may_use_gpus() const { return may_use_gpus_; }

 private:
  void share_out_gpus(Work& work, const MergeRanks& merge_ranks);
  /// Returns why a GPU of this rank's could not be opened, if one could not.
  std::optional<std::string> open_gpus(Work& work, JobOrder& order);
  void warn(const std::string& text);

  const Options& options_;
  const Placement& placement_;
  int rank_;

  bool shared_out_ = false;
  std::atomic<bool> may_use_gpus_;
  /// Why this rank sees no GPU, if it sees none.
  std::string absence_;
  struct Driven {
    int number;
    Opaque cache;
  };
  std::vector<Driven> driven_;
  std::atomic<bool> warned_ = false;
};

}  // namespace rivno::detail
