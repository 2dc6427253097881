#include "mapping.hpp"

#include <bit>
#include <cstdint>

#include "temperature.hpp"

namespace topology {
namespace {

/// For each node of the traffic, its site: the position in the network that it takes.
using Placement = std::vector<int>;

std::vector<int> inverse(const std::vector<int>& order) {
  std::vector<int> places(order.size());
  for (int i = 0; i < std::ssize(order); ++i) places[order[i]] = i;
  return places;
}

class Mapper {
 public:
  Mapper(const Graph& network, const Demand& demand, Random& random)
      : nodes_(network.nodes()),
        demand_(demand),
        random_(random),
        hops_(std::size_t(nodes_) * nodes_),
        best_(in_order(nodes_)),
        bound_(least_cost(demand, network.degree())) {
    BreadthFirstSearch bfs(nodes_);
    nearest_.reserve(hops_.size());
    for (int site = 0; site < nodes_; ++site) {
      bfs.visit_all(network, site);
      nearest_.insert(nearest_.end(), bfs.reached().begin(), bfs.reached().end());
      for (int to = 0; to < nodes_; ++to) hops_[site * nodes_ + to] = std::uint16_t(bfs.hops(to));
    }
    best_cost_ = cost(best_);
  }

  [[nodiscard]] const Placement& best() const { return best_; }
  [[nodiscard]] bool is_optimal() const { return meets(best_cost_, bound_); }

  // Builds a placement greedily. It takes the node with most traffic to those already placed, and
  // puts it on the free site nearest to them. If its first few random choices are lucky, this
  // recovers the network's own pattern from shuffled traffic.
  void place_greedily(const Demand& guide, const Stage& stage) {
    Placement sites(nodes_, -1);
    std::vector<double> weight_to_placed(nodes_);
    // Among equal nodes, the one that first had a placed partner wins, which keeps the placed part
    // compact.
    std::vector<int> first_partner_turn(nodes_, nodes_);
    std::vector<float> taken(nodes_);
    std::vector<float> costs;
    int site = 0;
    for (int turn = 0, node = random_.below(nodes_); turn < nodes_; ++turn) {
      costs = taken;
      const auto add_distance_cost = [&](int to, double weight) {
        const std::uint16_t* const row = hops(to);
        for (int i = 0; i < nodes_; ++i) costs[i] += float(weight) * float(row[i]);
        stage.spend(0.3 * nodes_);
      };
      if (weight_to_placed[node] == 0) add_distance_cost(site, 1);
      for (const Partner& partner : guide.partners(node)) {
        if (sites[partner.node] >= 0) {
          add_distance_cost(sites[partner.node], partner.weight);
        } else {
          weight_to_placed[partner.node] += partner.weight;
          first_partner_turn[partner.node] = std::min(first_partner_turn[partner.node], turn);
        }
      }
      site = sites[node] = random_argmin([&](int i) { return costs[i]; });
      taken[site] = HUGE_VALF;
      weight_to_placed[node] = -1;
      node = random_argmin(
          [&](int i) { return std::pair(-weight_to_placed[i], first_partner_turn[i]); });
      stage.spend(3.0 * nodes_);
    }
    offer(sites, stage);
  }

  // Improves the best placement by swapping two nodes at a time.
  void anneal(const Demand& guide, TemperatureSchedule schedule, const Stage& stage) {
    Placement sites = best_;
    std::vector<int> node_at = inverse(sites);
    constexpr int batch = 64;
    double typical_change = 0;
    for (bool is_probe = true; !stage.is_over(); is_probe = false) {
      const double temperature = typical_change * schedule.at(stage.progress());
      for (int i = 0; i < (is_probe ? 8 * batch : batch); ++i) {
        const int a = random_.below(nodes_);
        const int b = node_at[site_to_try(guide, sites, a)];
        const double change = cost_of_move(guide, sites, a, b) + cost_of_move(guide, sites, b, a);
        stage.spend(40 + 1.2 * double(guide.partners(a).size() + guide.partners(b).size()));
        if (is_probe) {
          typical_change += std::abs(change) / (8 * batch);
        } else if (change <= 0 ||
                   (change < 10 * temperature && change < draw_threshold(temperature, random_))) {
          std::swap(node_at[sites[a]], node_at[sites[b]]);
          std::swap(sites[a], sites[b]);
        }
      }
    }
    offer(sites, stage);
  }

 private:
  [[nodiscard]] const std::uint16_t* hops(int site) const { return &hops_[site * nodes_]; }

  [[nodiscard]] double cost(const Placement& sites) const {
    long double sum = 0;
    for (const auto& [low, high, weight] : demand_.pairs())
      sum += weight * hops(sites[low])[sites[high]];
    return static_cast<double>(sum);
  }

  void offer(const Placement& sites, const Stage& stage) {
    stage.spend(100 + 3.0 * double(demand_.pairs().size()));
    if (const double own = cost(sites); own < best_cost_) {
      best_ = sites;
      best_cost_ = own;
    }
  }

  template <class Key>
  int random_argmin(const Key& key) {
    int found = 0;
    auto least = key(0);
    for (int i = 1, equals = 1; i < nodes_; ++i) {
      if (least < key(i)) continue;
      equals = key(i) < least ? 1 : equals + 1;
      least = key(i);
      if (random_.below(equals) == 0) found = i;
    }
    return found;
  }

  // A random site near the node or one of its partners, within a range that is random too.
  int site_to_try(const Demand& guide, const Placement& sites, int node) {
    const std::span<const Partner> partners = guide.partners(node);
    if (!partners.empty() && random_.below(2) == 0) {
      node = partners[random_.below(int(partners.size()))].node;
    }
    const int most = 2 << random_.below(int(std::bit_width(unsigned(nodes_))));
    return nearest_[sites[node] * nodes_ + 1 + random_.below(std::min(most, nodes_ - 1))];
  }

  // The change in cost if `node` moves to the site of `other`, apart from the pair of those two.
  [[nodiscard]] double cost_of_move(const Demand& guide, const Placement& sites, int node,
                                    int other) const {
    const std::uint16_t* const from = hops(sites[node]);
    const std::uint16_t* const to = hops(sites[other]);
    double change = 0;
    for (const Partner& partner : guide.partners(node)) {
      const int site = sites[partner.node];
      if (partner.node != other) change += partner.weight * (to[site] - from[site]);
    }
    return change;
  }

  int nodes_;
  const Demand& demand_;
  Random& random_;
  // Both have a row for each site: its distance to every site, and all sites by distance.
  std::vector<std::uint16_t> hops_;
  std::vector<std::uint16_t> nearest_;
  Placement best_;
  double best_cost_ = 0;
  double bound_;
};

}  // namespace

Graph map_onto(const Graph& network, const Demand& demand, const Demand& heavy_demand,
               const Stage& stage, Random& random) {
  const double nodes = network.nodes();
  Mapper mapper(network, demand, random);
  stage.spend(nodes * nodes * (2 + network.ports()));

  // The heaviest pairs, as many as there are links, with equal weights.
  std::vector<Pair> heaviest = demand.heaviest(network.links().size()).pairs();
  for (Pair& pair : heaviest) pair.weight = 1;
  const Demand pattern(network.nodes(), std::move(heaviest));
  const Stage growing = stage.part(0.3);
  for (int i = 0; i < 48 && !mapper.is_optimal() && (i == 0 || !growing.is_over()); ++i) {
    mapper.place_greedily(i % 3 == 1 ? heavy_demand : pattern, stage);
  }

  const TemperatureSchedule hot{0.3, 0.01};
  const TemperatureSchedule mild{0.05, 0.002};
  const TemperatureSchedule cold{0.005, 0.0002};
  const int rounds = std::clamp(int(stage.left() / (1000 * nodes * nodes * nodes)), 1, 100);
  for (int left = rounds; left > 0 && !mapper.is_optimal(); --left) {
    const Stage round = stage.part(1.0 / left);
    // The heavy pairs alone are a poorer guide, so use them only where all pairs would be too slow.
    const Demand& guide =
        round.left() > 2e4 * double(demand.pairs().size()) ? demand : heavy_demand;
    mapper.anneal(guide, hot, round.part(0.6));
    mapper.anneal(guide, mild, round.part(0.5));
    mapper.anneal(demand, cold, round.part(1));
  }
  return network.renamed(inverse(mapper.best()), network.ports());
}

}  // namespace topology
