// What a rank starts a job with, for each way in which a job can start.
#pragma once

#include "balancer/partition/distribution.hpp"
#include "job.hpp"

namespace rivno::detail {

/// Whether a run may go by what earlier ones found. It may not where the user chose the pre-split
/// or the distribution, nor where nobody could steal to mend a poor guess.
bool allows_tuning(const Work& work, const Plan& plan);
/// Whether uneven blocks may also stand in for the plan's pre-split and distribution.
bool allows_layout(const Work& work, const Plan& plan);

/// It also sets the job's `items` and the work's `leaf_size`, and calls the hooks' `before_start`.
Assignment initial_assignment(Job& job);

}  // namespace rivno::detail
