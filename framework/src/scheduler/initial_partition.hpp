// What a rank starts a job with, for each way in which a job can start.
#pragma once

#include "balancer/partition/distribution.hpp"
#include "job.hpp"

namespace rivno::detail {

/// Whether uneven blocks may stand in for the plan's pre-split and distribution. They do not where
/// the user chose either, nor where nobody could steal to mend a poor guess.
bool allows_layout(const Work& work, const Plan& plan);

/// It also sets the job's `items` and the work's `leaf_size`, and calls the hooks' `before_start`.
Assignment initial_assignment(Job& job);

}  // namespace rivno::detail
