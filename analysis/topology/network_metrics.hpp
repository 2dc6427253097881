// A connected graph's cost, diameter and link loads under the traffic.
#pragma once

#include <vector>

#include "demand.hpp"

namespace topology {

/// Its costs and loads are in bytes.
struct NetworkMetrics {
  NetworkMetrics(const Graph& graph, const Demand& demand);

  double cost;
  int degree;
  int diameter = 0;
  std::vector<Link> links;
  /// For each link, both ways together, with a pair's bytes spread evenly over its shortest paths.
  std::vector<double> loads;
};

}  // namespace topology
