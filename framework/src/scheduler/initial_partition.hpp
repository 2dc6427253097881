// What a rank starts a job with, for each way in which a job can start.
#pragma once

#include <rivno/detail/work.hpp>

#include "balancer/partition/distribution.hpp"
#include "balancer/partition/layout.hpp"

namespace rivno::detail {

/// Whether uneven blocks may stand in for the plan's pre-split and distribution. They do not where
/// the user chose either, nor where nobody could steal to mend a poor guess.
bool allows_layout(const Work& work, const Plan& plan);

/// An empty `layout` leaves a shared root to the plan.
Assignment initial_assignment(Work& work, Piece root, const Plan& plan, const Layout& layout,
                              std::span<const double> capacities, int rank, int ranks);

/// The same for a job that goes on from the pieces of a snapshot.
Assignment resumed_assignment(const Work& work, std::vector<Piece> remains, const Plan& plan,
                              std::span<const double> capacities, int rank);

}  // namespace rivno::detail
