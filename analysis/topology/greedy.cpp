#include "greedy.hpp"

#include "connectivity.hpp"
#include "rewiring.hpp"

namespace topology {
namespace {

// Finds the nearest node with a free port to each end of the pair, and links those two if that
// shortens the pair's path. Around a node that talks to all others, this grows a full tree.
void shorten(Graph& graph, const Pair& pair, BreadthFirstSearch& bfs, const Stage& stage) {
  const auto find = [&](int source, const auto& wanted) {
    const int found = bfs.find(graph, source, wanted);
    stage.spend(2.0 * double(bfs.reached().size()) * graph.ports());
    return found;
  };
  const auto has_room = [&](int node) { return !graph.is_full(node); };
  const int a = find(pair.low, has_room);
  if (a < 0) return;
  int hops = bfs.hops(a) + 1;
  const int b = find(pair.high, has_room);
  if (b < 0 || !graph.can_link(a, b)) return;
  hops += bfs.hops(b);
  find(pair.low, [&](int node) { return node == pair.high || bfs.hops(node) >= hops; });
  if (bfs.hops(pair.high) < 0 || bfs.hops(pair.high) > hops) graph.link(a, b);
}

// Moves links across each cut that is too small. That may create another such cut, so it can fail.
bool repair_connectivity(Graph& graph, int paths, Random& random) {
  Connectivity connectivity(graph, paths);
  Rewiring rewiring(graph);
  int repairs_left = 100 + graph.nodes() * paths;
  for (int node = 0, passed_in_a_row = 0; passed_in_a_row < graph.nodes();) {
    if (connectivity.holds_at(node)) {
      ++passed_in_a_row;
      node = (node + 1) % graph.nodes();
      continue;
    }
    if (--repairs_left < 0) return false;
    const auto [near, far] = connectivity.across_the_cut(random);
    const auto spare = [&](int end) {
      return graph.is_full(end) ? graph.any_neighbour(end, random) : -1;
    };
    rewiring.join({near, far}, {spare(near), spare(far)}, random);
    rewiring.commit();
    passed_in_a_row = 0;
  }
  return true;
}

}  // namespace

Graph sparsest_graph(int nodes, int degree, int paths) {
  Graph graph(nodes, degree);
  const auto link = [&](int a, int b) {
    if (graph.can_link(a, b % nodes)) graph.link(a, b % nodes);
  };
  for (int node = 0; node < nodes; ++node) {
    for (int step = 1; step <= paths / 2; ++step) link(node, node + step);
    if (paths == 1 && node > 0) link(node - 1, node);
    if (paths > 1 && paths % 2 == 1 && 2 * node < nodes) link(node, node + (nodes + 1) / 2);
  }
  return graph;
}

Graph greedy_graph(const Demand& demand, int degree, int paths, const Stage& stage,
                   Random& random) {
  const int nodes = demand.nodes();
  Graph graph(nodes, degree);
  BreadthFirstSearch bfs(nodes);
  int searches_left = 4 * nodes * degree;
  for (const Pair& pair : demand.pairs()) {
    if (graph.can_link(pair.low, pair.high)) {
      graph.link(pair.low, pair.high);
    } else if (--searches_left > 0 && !stage.is_over()) {
      shorten(graph, pair, bfs, stage);
    }
  }
  fill_ports(graph, random);
  if (nodes == 1 || repair_connectivity(graph, paths, random)) return graph;
  graph = sparsest_graph(nodes, degree, paths);
  fill_ports(graph, random);
  return graph;
}

}  // namespace topology
