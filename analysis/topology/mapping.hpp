// Maps the traffic's nodes onto the positions of a given network.
#pragma once

#include "budget.hpp"
#include "demand.hpp"

namespace topology {

/// Renumbers the connected `network`'s nodes to suit the demand. The result never costs more than
/// `network` does. `heavy_demand` is the heaviest part of the demand.
Graph map_onto(const Graph& network, const Demand& demand, const Demand& heavy_demand,
               const Stage& stage, Random& random);

}  // namespace topology
