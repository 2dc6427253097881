// Makes a run's record from those of its ranks.
#pragma once

#include <rivno/run_record.hpp>
#include <vector>

#include "balancer/protocol/message.hpp"

namespace rivno::detail {

/// Sets `per_rank` from every rank's record.
void list_ranks(RunRecord& run, const std::vector<RankRecord>& ranks);

/// The same from the workers' reports, given how many `workers` each rank had. It writes over any
/// entries that `per_rank` has, which spares their allocations.
void list_ranks(RunRecord& run, const std::vector<WorkerReport>& reports,
                const std::vector<double>& workers);

/// Adds those of a job that followed the run's own, such as the sum of its tallies.
void add_later_job(RunRecord& run, const std::vector<RankRecord>& ranks);

}  // namespace rivno::detail
