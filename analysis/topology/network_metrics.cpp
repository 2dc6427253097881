#include "network_metrics.hpp"

namespace topology {

NetworkMetrics::NetworkMetrics(const Graph& graph, const Demand& demand)
    : cost(demand.in_bytes(cost_of(graph, demand))),
      degree(graph.degree()),
      links(graph.links()),
      loads(links.size()) {
  const int nodes = graph.nodes();
  std::vector<double> by_port(std::size_t(nodes) * graph.ports());
  BreadthFirstSearch bfs(nodes);
  // The number of shortest paths to each node, which can exceed the range of a double.
  std::vector<long double> paths(nodes);
  std::vector<double> passing(nodes);
  for (int source = 0; source < nodes; ++source) {
    bfs.visit_all(graph, source);
    const std::span<const int> order = bfs.reached();
    diameter = std::max(diameter, bfs.hops(order.back()));
    paths[source] = 1;
    for (const int node : order.subspan(1)) {
      paths[node] = 0;
      passing[node] = 0;
      for (const int other : graph.neighbours(node)) {
        if (bfs.hops(other) < bfs.hops(node)) paths[node] += paths[other];
      }
    }
    for (const Partner& partner : demand.partners(source)) {
      if (partner.node > source) passing[partner.node] = partner.weight;
    }
    for (auto node = order.rbegin(); *node != source; ++node) {
      const std::span<const int> others = graph.neighbours(*node);
      for (int port = 0; passing[*node] > 0 && port < std::ssize(others); ++port) {
        if (bfs.hops(others[port]) >= bfs.hops(*node)) continue;
        const double part = passing[*node] * double(paths[others[port]] / paths[*node]);
        by_port[*node * graph.ports() + port] += part;
        passing[others[port]] += part;
      }
    }
  }
  for (int node = 0; node < nodes; ++node) {
    int port = node * graph.ports();
    for (const int other : graph.neighbours(node)) {
      const auto link = std::ranges::lower_bound(links, Link(std::minmax(node, other)));
      loads[link - links.begin()] += demand.in_bytes(by_port[port++]);
    }
  }
}

}  // namespace topology
