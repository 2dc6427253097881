// The cost after each single failure, with all traffic rerouted along shortest paths.
#pragma once

#include <vector>

#include "demand.hpp"

namespace topology {

/// In bytes.
struct FailureCosts {
  /// In the order of `Graph::links`.
  std::vector<double> of_links;
  /// Without the node's own traffic.
  std::vector<double> of_nodes;
};

/// The graph must stay connected after any one failure.
FailureCosts failure_costs(const Graph& graph, const Demand& demand);

}  // namespace topology
