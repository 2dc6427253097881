// The acceptance rule of simulated annealing, shared by the search for links and the node mapping.
#pragma once

#include <cmath>

#include "graph.hpp"

namespace topology {

/// Falls geometrically. Temperatures are multiples of a random move's typical change in cost.
struct TemperatureSchedule {
  double first;
  double last;

  [[nodiscard]] double at(double progress) const {
    return first * std::pow(last / first, progress);
  }
};

/// Draws the most that the next move may add to the cost, by the Metropolis rule.
inline double draw_threshold(double temperature, Random& random) {
  return -temperature * std::log(1 - uniform(random));
}

}  // namespace topology
