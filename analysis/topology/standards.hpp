// The standard networks, with the traffic's nodes mapped onto each. They are compared with the
// result, and serve as starting points for the search.
#pragma once

#include <string>
#include <vector>

#include "budget.hpp"
#include "demand.hpp"

namespace topology {

struct Standard {
  /// ring, torus, torus-3d or hypercube.
  std::string name;
  /// Such as 8x4.
  std::string shape;
  Graph graph;
  /// It has no more than the degree that was asked for, and enough paths.
  bool fits;
};

/// The ring first. There is a torus-3d only where the nodes have three factors.
std::vector<Standard> standard_networks(const Demand& demand, const Demand& heavy_demand,
                                        int degree, int paths, const Stage& stage, Random& random);

}  // namespace topology
