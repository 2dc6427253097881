// Graph bisection: divides ranks between two sides of given capacity, with few bytes across.
#pragma once

#include <array>
#include <random>

#include "graph.hpp"

namespace place {

/// The most ranks on each side. The two must add up to at least all the ranks.
using Capacities = std::array<int, 2>;

/// Multilevel bisection: contracts heavy edges until few vertices are left, bisects that graph, and
/// refines the result at each finer level. The labels are 0 and 1.
Labels bisect(const Graph& graph, Capacities capacity, std::mt19937_64& random);

/// Refines a bisection by Fiduccia and Mattheyses' method. One within capacity never gets worse.
void improve(const Graph& graph, Capacities capacity, Labels& sides);

}  // namespace place
