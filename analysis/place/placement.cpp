#include "placement.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <span>

#include "bisection.hpp"

namespace place {
namespace {

/// The budget in edges and vertices visited, for the first placement and again for refining it.
constexpr std::int64_t effort = 6'000'000;

std::int64_t work_of(const Graph& graph) {
  std::int64_t bulk = 8 * std::int64_t{graph.size()};
  for (const std::vector<Edge>& edges : graph.edges) bulk += std::ssize(edges);
  return bulk;
}

/// Subtracts the traffic that all pairs have in common, as from global sums, which makes the graph
/// sparse again. Where all hosts are full, that traffic costs every placement the same.
void drop_common_traffic(Graph& graph) {
  double common = std::numeric_limits<double>::infinity();
  for (const std::vector<Edge>& edges : graph.edges) {
    if (std::ssize(edges) < graph.size() - 1) return;
    for (const Edge& edge : edges) common = std::min(common, edge.bytes);
  }
  for (std::vector<Edge>& edges : graph.edges) {
    for (Edge& edge : edges) edge.bytes -= common;
    std::erase_if(edges, [](const Edge& edge) { return edge.bytes == 0; });
  }
}

class Placer {
 public:
  Placer(const Graph& graph, const std::vector<int>& slots, std::uint64_t seed)
      : graph_(graph), slots_(slots), random_(seed) {}

  Labels first_placement() {
    Labels best = in_blocks(graph_.size(), slots_);
    double least = cut_of(graph_, best);
    std::vector<int> hosts(slots_.size());
    std::iota(hosts.begin(), hosts.end(), 0);
    const std::int64_t work = work_of(graph_) * std::bit_width(slots_.size());
    for (auto tries = std::clamp<std::int64_t>(effort / 2 / work, 1, 24); tries > 0; --tries) {
      Labels placement = bisect_recursively(graph_, hosts);
      if (const double cut = cut_of(graph_, placement); cut < least) {
        least = cut;
        best = std::move(placement);
      }
    }
    return best;
  }

  /// Repeatedly repartitions the ranks of a few neighbouring hosts, and keeps results that are no
  /// worse.
  void refine(Labels& placement) {
    auto members = members_of(placement, static_cast<int>(slots_.size()));
    const std::int64_t max_without_gain = 200 + 60 * std::ssize(slots_);
    std::int64_t work = 0;
    for (std::int64_t failures = 0; failures < max_without_gain && work < effort; ++failures) {
      const std::vector<int> hosts = neighbourhood(placement, members);
      std::vector<int> ranks;
      Labels old;
      for (int i = 0; i < std::ssize(hosts); ++i) {
        ranks.insert(ranks.end(), members[hosts[i]].begin(), members[hosts[i]].end());
        old.resize(ranks.size(), i);
      }
      const Graph part = subgraph(graph_, ranks);
      work += work_of(part) * std::bit_width(hosts.size() - 1) + graph_.size() / 64;
      for (const int rank : ranks) work += std::ssize(graph_.edges[rank]) / 32;
      const Labels candidate =
          random_() % 2 == 0 ? perturb(part, hosts, old) : bisect_recursively(part, hosts);
      const double gain = cut_of(part, old) - cut_of(part, candidate);
      if (gain < 0) continue;
      if (gain > 0) failures = 0;
      for (const int host : hosts) members[host].clear();
      for (std::size_t i = 0; i < ranks.size(); ++i) {
        placement[ranks[i]] = hosts[candidate[i]];
        members[hosts[candidate[i]]].push_back(ranks[i]);
      }
    }
  }

 private:
  /// Recursive bisection of the hosts and the ranks together. The labels are indices in `hosts`.
  Labels bisect_recursively(const Graph& graph, std::span<const int> hosts) {
    Labels labels(graph.size(), 0);
    if (hosts.size() == 1 || graph.size() == 0) return labels;
    const std::array halves{hosts.first(hosts.size() / 2), hosts.subspan(hosts.size() / 2)};
    const auto members = members_of(bisect(graph, capacities_of(halves, graph.size()), random_), 2);
    for (const int side : {0, 1}) {
      const Labels inner = bisect_recursively(subgraph(graph, members[side]), halves[side]);
      for (std::size_t i = 0; i < inner.size(); ++i) {
        labels[members[side][i]] = inner[i] + side * static_cast<int>(halves[0].size());
      }
    }
    return labels;
  }

  /// Swaps a few random ranks, and then refines each pair of hosts. This reaches good placements
  /// that recursive bisection misses, because their first cut is not the smallest.
  Labels perturb(const Graph& graph, const std::vector<int>& hosts, Labels labels) {
    for (auto swaps = random_() % 4; swaps > 0; --swaps) {
      const std::size_t one = random_() % labels.size();
      std::swap(labels[one], labels[random_() % labels.size()]);
    }
    for (int right = 1; right < std::ssize(hosts); ++right) {
      for (int left = 0; left < right; ++left) {
        std::vector<int> ranks;
        Labels sides;
        for (int rank = 0; rank < graph.size(); ++rank) {
          if (labels[rank] != left && labels[rank] != right) continue;
          ranks.push_back(rank);
          sides.push_back(labels[rank] == left ? 0 : 1);
        }
        improve(subgraph(graph, ranks), {slots_[hosts[left]], slots_[hosts[right]]}, sides);
        for (std::size_t i = 0; i < ranks.size(); ++i)
          labels[ranks[i]] = sides[i] == 0 ? left : right;
      }
    }
    return labels;
  }

  /// Spare slots that one bisection uses are lost to later ones, so it gets a random share of them.
  Capacities capacities_of(const std::array<std::span<const int>, 2>& halves, int ranks) {
    std::array<std::int64_t, 2> slots{};
    for (const int side : {0, 1}) {
      for (const int host : halves[side]) slots[side] += slots_[host];
    }
    const std::int64_t left = ranks * slots[0] / (slots[0] + slots[1]);
    const std::array even{left, ranks - left};
    const auto thirds = static_cast<std::int64_t>(random_() % 4);
    const auto capacity = [&](int side) {
      const std::int64_t most = even[side] + (slots[side] - even[side]) * thirds / 3;
      return static_cast<int>(std::min<std::int64_t>(most, ranks));
    };
    return {capacity(0), capacity(1)};
  }

  /// Two to four hosts, mostly ones between which much crosses.
  std::vector<int> neighbourhood(const Labels& placement,
                                 const std::vector<std::vector<int>>& members) {
    const std::size_t wanted = std::min<std::size_t>(2 + random_() % 5 / 2, slots_.size());
    std::vector<int> hosts{placement[random_() % placement.size()]};
    const auto is_new = [&](int host) { return std::ranges::count(hosts, host) == 0; };
    while (hosts.size() < wanted) {
      int chosen = static_cast<int>(random_() % slots_.size());
      const std::vector<int>& ranks = members[hosts[random_() % hosts.size()]];
      double crossing = 0;
      for (int look = 0; look < 8 && !ranks.empty(); ++look) {
        for (const Edge& edge : graph_.edges[ranks[random_() % ranks.size()]]) {
          if (!is_new(placement[edge.to])) continue;
          crossing += edge.bytes;
          if (chance() * crossing <= edge.bytes) chosen = placement[edge.to];
        }
      }
      // A host with spare slots may help even though nothing goes there.
      if (random_() % 16 == 0) chosen = static_cast<int>(random_() % slots_.size());
      if (is_new(chosen)) hosts.push_back(chosen);
    }
    std::ranges::shuffle(hosts, random_);
    return hosts;
  }

  double chance() { return static_cast<double>(random_() >> 11) * 0x1p-53; }

  const Graph& graph_;
  const std::vector<int>& slots_;
  std::mt19937_64 random_;
};

}  // namespace

Labels in_blocks(int ranks, const std::vector<int>& slots) {
  Labels placement;
  for (int host = 0; std::ssize(placement) < ranks; ++host) {
    placement.resize(std::min<std::size_t>(placement.size() + slots[host], ranks), host);
  }
  return placement;
}

Labels best_placement(Graph graph, const std::vector<int>& slots, std::uint64_t seed) {
  if (slots.front() >= graph.size()) return in_blocks(graph.size(), slots);
  if (std::reduce(slots.begin(), slots.end(), std::int64_t{0}) == graph.size()) {
    drop_common_traffic(graph);
  }
  Placer placer(graph, slots, seed);
  Labels placement = placer.first_placement();
  placer.refine(placement);
  return placement;
}

}  // namespace place
