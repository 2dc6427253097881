// Takes one job through its life on this rank: seeding, working and closing.
#pragma once

#include <optional>
#include <rivno/balancer/plan.hpp>
#include <rivno/options.hpp>
#include <string>
#include <vector>

#include "staff.hpp"
#include "worker.hpp"

namespace rivno::detail {

/// What a rank saw of the same work the last time it ran any.
struct Experience {
  double worst_item_seconds = 0;
  /// No piece took long enough to keep a thief waiting.
  bool brief_pieces = false;
};

/// What is settled about a job before it starts.
struct JobOrder {
  Plan plan;
  /// Of every rank, for the first distribution.
  std::vector<double> capacities;
  /// With a lane, it is this rank's only executor.
  Executor gpu;
  /// Why this rank cannot take part, which fails the job on all.
  std::optional<std::string> refusal;
  Experience experience;
  /// Null where it is off.
  Progress* progress = nullptr;
  std::string name;
};

struct JobResult {
  Opaque result;
  /// Of every rank, on rank 0.
  std::vector<RankRecord> records;
  std::vector<WorkerRecord> workers;
};

class JobRunner {
 public:
  JobRunner(std::unique_ptr<Transport> transport, const Options& options, Placement placement,
            int rank);

  /// Collective. Throws Error on every rank or on none.
  JobResult run(Work& work, JobOrder order);

  std::unique_ptr<Transport> leave() { return exchange_.leave(); }
  [[nodiscard]] const Placement& placement() const { return placement_; }

 private:
  [[nodiscard]] JobShape shape_of(const Work& work, const JobOrder& order) const;
  void lead(Workshop& shop, JobOrder& order, Delivery* stream, std::vector<WorkerRecord>& workers);
  void seed(Workshop& shop, const JobOrder& order);
  Ending close(const RankRecord& record);

  const Options& options_;
  Placement placement_;
  Seat seat_;
  Exchange exchange_;
  Staff staff_;
};

}  // namespace rivno::detail
