// What each rank starts the job with.
#pragma once

#include "rank_context.hpp"

namespace simulator {

struct InitialAssignment {
  balancer::Assignment assignment;
  /// What finding it takes a rank of speed 1.
  double seconds = 0;
};

/// `input` is null for a job without data.
std::vector<InitialAssignment> initial_assignments(const Scenario& scenario,
                                                   const Workload& workload, const Input* input,
                                                   std::span<const double> capacities);

}  // namespace simulator
