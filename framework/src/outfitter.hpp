// Decides which devices compute a run, and opens this rank's GPUs.
#pragma once

#include <functional>
#include <optional>
#include <rivno/options.hpp>
#include <string>
#include <vector>

#include "job_runner.hpp"

namespace rivno::detail {

class Outfitter {
 public:
  /// Runs a job with no pieces, and returns its result.
  using MergeRanks = std::function<Opaque(Work&)>;

  Outfitter(const Options& options, const Placement& placement, int rank, MergeRanks merge_ranks);

  /// Collective. Sets the order's executors and capacities.
  void equip(Work& work, JobOrder& order);

 private:
  void share_out_gpus(Work& work);
  /// Returns why a GPU of this rank's could not be opened, if one could not.
  std::optional<std::string> open_gpus(Work& work, JobOrder& order);
  void warn(const std::string& text);
  template <class T>
  std::vector<T> from_each_rank(const T& mine);

  const Options& options_;
  const Placement& placement_;
  int rank_;
  MergeRanks merge_ranks_;

  bool shared_out_ = false;
  bool job_has_gpus_ = false;
  /// Why this rank sees no GPU, if it sees none.
  std::string absence_;
  struct Driven {
    int number;
    Opaque cache;
  };
  std::vector<Driven> driven_;
  bool warned_ = false;
};

}  // namespace rivno::detail
