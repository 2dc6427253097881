#include "standards.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>

#include "connectivity.hpp"
#include "mapping.hpp"

namespace topology {
namespace {

/// The lengths of a torus's sides. Node numbers vary fastest along the first.
using Sides = std::vector<int>;

std::vector<Sides> factorings(int nodes, int count) {
  if (count == 1) return nodes > 1 ? std::vector<Sides>(1, Sides{nodes}) : std::vector<Sides>{};
  std::vector<Sides> all;
  for (int side = 2; side < nodes; ++side) {
    if (nodes % side != 0) continue;
    for (Sides& sides : factorings(nodes / side, count - 1)) {
      sides.push_back(side);
      all.push_back(std::move(sides));
    }
  }
  return all;
}

int degree_of(const Sides& sides) {
  return static_cast<int>(2 * std::ssize(sides) - std::ranges::count(sides, 2));
}

// Positions from `nodes` on are left out. A hypercube stays connected without them.
Graph torus(int nodes, const Sides& sides) {
  Graph graph(nodes, degree_of(sides));
  int stride = 1;
  for (const int side : sides) {
    for (int node = 0; node < nodes; ++node) {
      const int next =
          node / stride % side == side - 1 ? node - (side - 1) * stride : node + stride;
      if (next < nodes && graph.can_link(node, next)) graph.link(node, next);
    }
    stride *= side;
  }
  return graph;
}

// For a prime number of nodes: each row runs on into the next.
Graph twisted_torus(int nodes) {
  Graph graph(nodes, 4);
  for (const int step : {1, static_cast<int>(std::lround(std::sqrt(nodes)))}) {
    for (int node = 0; node < nodes; ++node) {
      if (graph.can_link(node, (node + step) % nodes)) graph.link(node, (node + step) % nodes);
    }
  }
  return graph;
}

double cost_in_rank_order(const Sides& sides, const Demand& demand) {
  std::vector<int> places(demand.nodes());
  double cost = 0;
  int stride = 1;
  for (const int side : sides) {
    for (int node = 0; node < demand.nodes(); ++node) places[node] = node / stride % side;
    for (const auto& [low, high, weight] : demand.pairs()) {
      const int apart = std::abs(places[low] - places[high]);
      cost += weight * std::min(apart, side - apart);
    }
    stride *= side;
  }
  return cost;
}

Standard torus_standard(const std::string& name, int nodes, const Sides& sides) {
  return {name, fmt::format("{}", fmt::join(sides, "x")), torus(nodes, sides), false};
}

// The most even shape, and the one that best suits the ranks' own order: programs often have a
// grid.
void add_tori(const std::string& name, std::vector<Sides> shapes, const Demand& demand, int degree,
              std::vector<Standard>& all) {
  if (shapes.empty()) return;
  const auto is_too_wide = [&](const Sides& sides) { return degree_of(sides) > degree; };
  if (!std::ranges::all_of(shapes, is_too_wide)) std::erase_if(shapes, is_too_wide);
  const Sides even = std::ranges::min(shapes, {}, [](const Sides& sides) {
    return std::ranges::max(sides) - std::ranges::min(sides);
  });
  all.push_back(torus_standard(name, demand.nodes(), even));
  const Sides* suited = &even;
  double least = cost_in_rank_order(even, demand);
  for (const Sides& sides : shapes) {
    if (const double cost = cost_in_rank_order(sides, demand); cost < least) {
      suited = &sides;
      least = cost;
    }
  }
  if (suited != &even) all.push_back(torus_standard(name, demand.nodes(), *suited));
}

std::vector<Standard> unmapped_standards(const Demand& demand, int degree) {
  const int nodes = demand.nodes();
  std::vector<Standard> all{{"ring", "", torus(nodes, {nodes}), false}};
  add_tori("torus", factorings(nodes, 2), demand, degree, all);
  if (all.size() == 1) all.push_back({"torus", "twisted", twisted_torus(nodes), false});
  add_tori("torus-3d", factorings(nodes, 3), demand, degree, all);
  const Sides cube(std::bit_width(unsigned(nodes - 1)), 2);
  all.push_back({"hypercube", std::has_single_bit(unsigned(nodes)) ? "" : "incomplete",
                 torus(nodes, cube), false});
  return all;
}

}  // namespace

std::vector<Standard> standard_networks(const Demand& demand, const Demand& heavy_demand,
                                        int degree, int paths, const Stage& stage, Random& random) {
  std::vector<Standard> all = unmapped_standards(demand, degree);
  std::vector<Standard> chosen;
  auto left = static_cast<double>(all.size());
  for (Standard& next : all) {
    next.fits = next.graph.degree() <= degree && Connectivity(next.graph, paths).holds();
    // With two links a node, the ring is the answer.
    const double share = degree == 2 && &next == &all.front() ? 0.85 : 1 / left;
    --left;
    next.graph = map_onto(next.graph, demand, heavy_demand, stage.part(share), random);
    if (chosen.empty() || chosen.back().name != next.name) {
      chosen.push_back(std::move(next));
    } else if (std::pair(!next.fits, cost_of(next.graph, demand)) <
               std::pair(!chosen.back().fits, cost_of(chosen.back().graph, demand))) {
      chosen.back() = std::move(next);
    }
  }
  return chosen;
}

}  // namespace topology
