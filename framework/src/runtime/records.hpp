// Makes a run's record from those of its ranks.
#pragma once

#include <rivno/run_record.hpp>
#include <vector>

#include "balancer/protocol/message.hpp"

namespace rivno::detail {

/// Sets `per_rank` from every rank's record.
void list_ranks(RunRecord& run, const std::vector<RankRecord>& ranks);

/// Adds those of a job that followed the run's own, such as the sum of its tallies.
void add_later_job(RunRecord& run, const std::vector<RankRecord>& ranks);

}  // namespace rivno::detail
