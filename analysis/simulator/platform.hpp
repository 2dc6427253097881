// The SimGrid platform, and where each rank sits in it.
#pragma once

#include <vector>

#include "balancer/policy/victims.hpp"
#include "scenario.hpp"

namespace simgrid::s4u {
class Engine;
class Host;
}  // namespace simgrid::s4u

namespace simulator {

struct Sites {
  // These three have one entry a rank, but there is only one host beyond `most_simgrid_ranks`.
  std::vector<simgrid::s4u::Host*> hosts;
  std::vector<balancer::Address> addresses;
  /// Relative to rank 0's.
  std::vector<double> speeds;
  /// Empty unless `--topology` gives a graph.
  balancer::Links links{};
  /// Of a generated fat tree: how many ranks lie below a switch of each level, from the lowest.
  std::vector<int> subtree_ranks{};
};

/// Builds or loads the platform, and seals it.
Sites make_platform(const simgrid::s4u::Engine& engine, const NetworkPlan& plan, int ranks);

}  // namespace simulator
