// The search's moves. Adding a link never raises the cost, so every move leaves a graph that has no
// room for another link.
#pragma once

#include <vector>

#include "graph.hpp"

namespace topology {

/// Links nodes that have free ports, at random, until no more can be.
void fill_ports(Graph& graph, Random& random);

/// Call `commit` or `undo` after each move.
class Rewiring {
 public:
  /// The graph must have no room for another link.
  explicit Rewiring(Graph& graph);

  /// Adds `link`, which must be new. An end with no free port first drops its neighbour in `spare`.
  /// The dropped neighbours then link to each other, or to any node with a free port.
  void join(Link link, Link spare, Random& random);

  /// Swaps the two nodes' neighbours.
  void swap_nodes(int a, int b);

  void commit();
  void undo();

  [[nodiscard]] const std::vector<Link>& added() const { return added_; }
  [[nodiscard]] const std::vector<Link>& removed() const { return removed_; }

 private:
  void add(int a, int b);
  bool make_room(int node, int spare);

  Graph& graph_;
  std::vector<Link> added_;
  std::vector<Link> removed_;
  /// These are all linked to one another, or a link could be added, so there are few of them.
  std::vector<int> with_free_port_;
};

}  // namespace topology
