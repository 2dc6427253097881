#include "demand.hpp"

#include <cmath>

namespace topology {

Demand::Demand(const flows::Traffic& traffic) : partners_(traffic.nodes) {
  double most = 0;
  for (const flows::Flow& flow : traffic.flows) most = std::max(most, flow.bytes);
  std::frexp(most, &exponent_);
  std::vector<std::vector<Pair>> by_low(traffic.nodes);
  for (const flows::Flow& flow : traffic.flows) {
    const auto [low, high] = std::minmax(flow.from, flow.to);
    by_low[low].push_back({low, high, std::ldexp(flow.bytes, -exponent_)});
  }
  std::vector<double> sums(traffic.nodes);
  for (const std::vector<Pair>& row : by_low) {
    for (const Pair& pair : row) sums[pair.high] += pair.weight;
    for (const Pair& pair : row) {
      const double sum = std::exchange(sums[pair.high], 0);
      if (sum > 0) pairs_.push_back({pair.low, pair.high, sum});
    }
  }
  // Ties are broken by a hash, or under even traffic the first nodes would have all heavy pairs.
  const auto tie_breaker = [](const Pair& pair) {
    return rivno::detail::scramble(std::uint64_t(pair.low) << 32 | std::uint64_t(pair.high));
  };
  std::ranges::sort(pairs_, [&](const Pair& a, const Pair& b) {
    return a.weight != b.weight ? a.weight > b.weight : tie_breaker(a) < tie_breaker(b);
  });
  list_partners();
}

Demand::Demand(int nodes, std::vector<Pair> pairs) : pairs_(std::move(pairs)), partners_(nodes) {
  list_partners();
}

void Demand::list_partners() {
  for (int index = 0; index < std::ssize(pairs_); ++index) {
    const auto [low, high, weight] = pairs_[index];
    partners_[low].push_back({high, index, weight});
    partners_[high].push_back({low, index, weight});
    total_ += weight;
  }
}

Demand Demand::heaviest(std::size_t count) const {
  return {nodes(), {pairs_.begin(), pairs_.begin() + std::min(count, pairs_.size())}};
}

double Demand::in_bytes(double weight) const { return std::ldexp(weight, exponent_); }

std::vector<int> hops_of(const Graph& graph, const Demand& demand) {
  std::vector<int> hops(demand.pairs().size());
  BreadthFirstSearch bfs(graph.nodes());
  for (int node = 0; node < graph.nodes(); ++node) {
    const std::span<const Partner> partners = demand.partners(node);
    std::size_t next = 0;
    bfs.find(graph, node, [&](int /*reached*/) {
      for (; next < partners.size(); ++next) {
        if (partners[next].node < node) continue;
        if (bfs.hops(partners[next].node) < 0) return false;
        hops[partners[next].pair] = bfs.hops(partners[next].node);
      }
      return true;
    });
  }
  return hops;
}

double cost_of(const std::vector<int>& hops, const Demand& demand) {
  long double cost = 0;
  for (std::size_t i = 0; i < hops.size(); ++i) cost += hops[i] * demand.pairs()[i].weight;
  return static_cast<double>(cost);
}

double cost_of(const Graph& graph, const Demand& demand) {
  return cost_of(hops_of(graph, demand), demand);
}

// The Moore bound: a node has at most D others at one hop, D(D - 1) at two, and so on, and at best
// its heaviest partners are the nearest. The sum over all nodes counts each pair twice, so it is
// halved. The extra hops of any one node are a bound too, which is the higher one for a hub.
double least_cost(const Demand& demand, int degree) {
  long double direct = 0;
  long double all_detours = 0;
  long double most_detours = 0;
  for (int node = 0; node < demand.nodes(); ++node) {
    long double detours = 0;
    int hops = 1;
    std::int64_t places = degree;
    std::int64_t left = places;
    for (const Partner& partner : demand.partners(node)) {
      if (left == 0) {
        ++hops;
        left = places *= degree - 1;
      }
      --left;
      direct += partner.weight;
      detours += (hops - 1) * partner.weight;
    }
    all_detours += detours;
    most_detours = std::max(most_detours, detours);
  }
  return static_cast<double>(direct / 2 + std::max(all_detours / 2, most_detours));
}

}  // namespace topology
