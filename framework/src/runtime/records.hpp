// Sums what the workers did into a rank's record, and the ranks' records into a run's.
#pragma once

#include <rivno/run_record.hpp>
#include <vector>

#include "scheduler/job.hpp"

namespace rivno::detail {

/// Once the job's workers have left. It empties their time counters.
RankRecord record_of_rank(Job& job);

/// Sets `per_rank` from every rank's record.
void list_ranks(RunRecord& run, const std::vector<RankRecord>& ranks);

/// Adds those of a job that followed the run's own, such as the sum of its tallies.
void add_later_job(RunRecord& run, const std::vector<RankRecord>& ranks);

}  // namespace rivno::detail
