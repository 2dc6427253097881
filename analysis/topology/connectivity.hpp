// Exact tests of how many failures a graph survives. It stays connected after any K nodes or links
// fail if, and only if, K + 1 paths that share no node join every two nodes.
#pragma once

#include <cstdint>
#include <vector>

#include "graph.hpp"

namespace topology {

class Connectivity {
 public:
  /// The graph may change between calls. It has more nodes than `paths`.
  Connectivity(const Graph& graph, int paths);

  /// Whether that many node-disjoint paths join every two nodes.
  bool holds();

  /// One node's part of that test. The graph passes if every node does.
  bool holds_at(int node);

  /// Whether that many join these two. After a graph that passed has lost links, it is enough to
  /// test the two ends of each.
  bool holds_between(int a, int b);

  /// After a failed test: a random node from each side of the cut that is too small.
  Link across_the_cut(Random& random) const;

  /// The work done since the last call, in `Budget`'s units.
  double take_work() { return std::exchange(work_, 0); }

 private:
  template <class IsGoal>
  bool has_disjoint_paths(int source, const IsGoal& is_goal);
  template <class IsGoal>
  int find_augmenting_path(int source, const IsGoal& is_goal);

  const Graph& graph_;
  int paths_;
  /// For a node on a path, the one before it; else -1.
  std::vector<int> before_;
  std::vector<int> used_;
  // A node has two states, so that only one path can pass: 2n on the way in, 2n + 1 on the way out.
  std::vector<int> came_from_;
  std::vector<int> queue_;
  std::vector<std::uint8_t> is_goal_neighbour_;
  double work_ = 0;
};

}  // namespace topology
