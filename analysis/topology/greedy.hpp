// The first graph, made in one pass over the pairs.
#pragma once

#include "budget.hpp"
#include "demand.hpp"

namespace topology {

/// The result has `paths` node-disjoint paths between every two nodes, which must be possible, and
/// no room for another link. Once the stage is over, it links only pairs that both have a free
/// port.
Graph greedy_graph(const Demand& demand, int degree, int paths, const Stage& stage, Random& random);

/// The graph with the fewest links that has those paths: Harary's, or for one path a line.
Graph sparsest_graph(int nodes, int degree, int paths);

}  // namespace topology
