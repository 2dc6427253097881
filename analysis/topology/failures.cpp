#include "failures.hpp"

#include <climits>
#include <functional>
#include <queue>

namespace topology {
namespace {

/// Sums what each failure adds to the cost.
class Detours {
 public:
  Detours(const Graph& graph, const Demand& demand)
      : of_links(graph.links().size()),
        of_nodes(graph.nodes()),
        graph_(graph),
        demand_(demand),
        links_(graph.links()),
        bfs_(graph.nodes()),
        lost_(graph.nodes()),
        hops_(graph.nodes(), -1) {}

  // A failure matters only to the nodes whose every shortest path it cuts. They are few.
  void add_from(int source) {
    bfs_.visit_all(graph_, source);
    weights_.assign(graph_.nodes(), 0);
    for (const Partner& partner : demand_.partners(source)) {
      if (partner.node > source) weights_[partner.node] = partner.weight;
    }
    parents_.assign(graph_.nodes(), 0);
    std::vector<bool> leads_on(graph_.nodes());
    const std::span<const int> order = bfs_.reached();
    // Furthest first, so that every node that is reached through this one has been seen.
    for (auto node = order.rbegin(); *node != source; ++node) {
      const bool matters = leads_on[*node] || weights_[*node] > 0;
      int parent = 0;
      for (const int other : graph_.neighbours(*node)) {
        if (bfs_.hops(other) >= bfs_.hops(*node)) continue;
        ++parents_[*node];
        parent = other;
        if (matters) leads_on[other] = true;
      }
      if (!matters) continue;
      const std::vector<int>& behind = reached_only_through(*node);
      if (behind.size() > 1) of_nodes[*node] += detour(std::span(behind).subspan(1), {*node, -1});
      if (parents_[*node] == 1) of_link(parent, *node) += detour(behind, {parent, *node});
    }
  }

  // In a ring a failure cuts many shortest paths, but the only detour is the other way round.
  void add_around_ring() {
    const int nodes = graph_.nodes();
    std::vector<int> order{0, graph_.neighbours(0)[0]};
    std::vector<int> places(nodes, 0);
    for (int place = 1; place < nodes; ++place) {
      const std::span<const int> two = graph_.neighbours(order[place]);
      places[order[place]] = place;
      order.push_back(two[0] + two[1] - order[place - 1]);
    }
    // Twice round, so that no arc wraps.
    std::vector<long double> begins(2 * std::size_t(nodes));
    std::vector<long double> ends(begins.size());
    for (const auto& [low, high, weight] : demand_.pairs()) {
      const int ahead = (places[high] - places[low] + nodes) % nodes;
      const int hops = std::min(ahead, nodes - ahead);
      const int first = places[hops == ahead ? low : high];
      begins[first] += weight * (nodes - 2 * hops);
      ends[first + hops] += weight * (nodes - 2 * hops);
    }
    long double open = 0;
    for (int place = 0; place < 2 * nodes; ++place) {
      of_nodes[order[place % nodes]] += double(open -= ends[place]);
      of_link(order[place % nodes], order[place % nodes + 1]) += double(open += begins[place]);
    }
  }

  std::vector<double> of_links;
  std::vector<double> of_nodes;

 private:
  double& of_link(int a, int b) {
    return of_links[std::ranges::lower_bound(links_, Link(std::minmax(a, b))) - links_.begin()];
  }

  // `node`, and those that no shortest path reaches but through it.
  const std::vector<int>& reached_only_through(int node) {
    behind_.assign(1, node);
    for (std::size_t next = 0; next < behind_.size(); ++next) {  // NOLINT(modernize-loop-convert)
      const int from = behind_[next];
      for (const int other : graph_.neighbours(from)) {
        if (bfs_.hops(other) > bfs_.hops(from) && ++lost_[other] == parents_[other]) {
          behind_.push_back(other);
        }
      }
    }
    for (const int from : behind_) {
      for (const int other : graph_.neighbours(from)) lost_[other] = 0;
    }
    return behind_;
  }

  // The cost added by rerouting to the nodes of `cut_off`. `broken` is the failed link, or with -1
  // as its second end the failed node.
  double detour(std::span<const int> cut_off, Link broken) {
    for (const int node : cut_off) hops_[node] = INT_MAX;
    const auto reach = [&](int node, int hops) {
      if (hops < hops_[node]) nearest_.emplace(hops_[node] = hops, node);
    };
    for (const int node : cut_off) {
      for (const int other : graph_.neighbours(node)) {
        const bool is_broken =
            other == broken.first && (broken.second < 0 || node == broken.second);
        if (hops_[other] < 0 && !is_broken) reach(node, bfs_.hops(other) + 1);
      }
    }
    while (!nearest_.empty()) {
      const auto [hops, node] = nearest_.top();
      nearest_.pop();
      for (const int other : graph_.neighbours(node)) reach(other, hops + 1);
    }
    double more = 0;
    for (const int node : cut_off) {
      more += weights_[node] * (std::exchange(hops_[node], -1) - bfs_.hops(node));
    }
    return more;
  }

  const Graph& graph_;
  const Demand& demand_;
  std::vector<Link> links_;
  BreadthFirstSearch bfs_;
  std::vector<double> weights_;
  /// For each node: its neighbours nearer to the source, and how many of those a failure takes.
  std::vector<int> parents_;
  std::vector<int> lost_;
  std::vector<int> behind_;
  /// After the failure; -1 for a node that is not cut off.
  std::vector<int> hops_;
  std::priority_queue<std::pair<int, int>, std::vector<std::pair<int, int>>, std::greater<>>
      nearest_;
};

}  // namespace

FailureCosts failure_costs(const Graph& graph, const Demand& demand) {
  Detours detours(graph, demand);
  if (graph.degree() == 2) {
    detours.add_around_ring();
  } else {
    for (int source = 0; source < graph.nodes(); ++source) detours.add_from(source);
  }
  const std::vector<int> hops = hops_of(graph, demand);
  const double whole = cost_of(hops, demand);
  FailureCosts costs{std::move(detours.of_links), std::move(detours.of_nodes)};
  for (double& cost : costs.of_links) cost = demand.in_bytes(whole + cost);
  for (int node = 0; node < graph.nodes(); ++node) {
    double cost = whole + costs.of_nodes[node];
    for (const Partner& partner : demand.partners(node))
      cost -= partner.weight * hops[partner.pair];
    costs.of_nodes[node] = demand.in_bytes(std::max(cost, 0.0));
  }
  return costs;
}

}  // namespace topology
