// Decides which devices compute a run, and opens this rank's GPUs.
#pragma once

#include <atomic>
#include <memory>
#include <rivno/options.hpp>

#include "config/placement.hpp"
#include "scheduler/job_spec.hpp"

namespace rivno::detail {

/// Where `may_use_gpus` holds for work with a GPU form, its call must run alone. Otherwise it is
/// safe for all threads, and asks for no job.
class DeviceSelector {
 public:
  /// What a rank's devices can do, in CPU threads.
  struct Weights {
    int rank = 0;
    double threads = 0;
    double gpus = 0;
    friend bool operator==(const Weights&, const Weights&) = default;
  };

  DeviceSelector(const Options& options, const Placement& placement, int rank);

  [[nodiscard]] bool may_use_gpus() const { return may_use_gpus_; }

  /// The work of a job in which the ranks list their GPUs, or null where that is done or needless.
  std::unique_ptr<Work> list_gpus(const Work& work);
  /// Takes that job's result.
  void share_out_gpus(const Opaque& lists);

  /// Sets the executors and capacities. Where that needs the weights of all ranks, it returns the
  /// work of the job that tells of those that have changed.
  std::unique_ptr<Work> choose(Work& work, JobSpec& spec);
  /// Takes that job's result.
  void weigh(const Work& work, const Opaque& census, JobSpec& spec);

 private:
  /// Returns why a GPU of this rank's could not be opened, if one could not.
  std::optional<std::string> open_gpus(Work& work, JobSpec& spec);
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
  /// Of every rank in the last run with a GPU form, and the same on all.
  std::vector<Weights> weights_;
  std::atomic<bool> warned_ = false;
};

}  // namespace rivno::detail
