// The synthesis against exhaustive search, planted graphs, and itself with ten times the budget.
#include <fmt/format.h>

#include <cstdio>
#include <map>
#include <numbers>

#include "tests/networks.hpp"
#include "topology/synthesis.hpp"

namespace {

using namespace networks;

void against_exhaustive(int matrices) {
  std::uint64_t seed = 0;
  for (int nodes = 5; nodes <= 8; ++nodes) {
    int matched = 0;
    for (int i = 0; i < matrices; ++i) {
      const Matrix bytes = random_matrix(nodes, ++seed);
      Random random(seed);
      const int degree = 2 + random.below(nodes - 3);
      const int tolerate = random.below(degree - nodes * degree % 2);
      const auto found =
          synthesise(demand_of(bytes), {degree, tolerate, 1, topology::usual_seconds(nodes)});
      const double cost = plain_cost(bits_of(nodes, found.graph.links()), bytes);
      matched += topology::meets(cost, Exhaustive{bytes, degree, tolerate}.search()) ? 1 : 0;
    }
    fmt::print("{} nodes: the least cost on {} of {} matrices\n", nodes, matched, matrices);
  }
}

void against_planted() {
  Random random(1);
  for (const auto& [name, side] : {std::pair{"ring", 64}, {"8x8 torus", 8}, {"6-cube", 2}}) {
    for (const double noise : {0, 10, 100, 1000, 3000}) {
      const std::vector<Link> links = planted_links(side, random);
      const Matrix bytes = planted_matrix(links, noise, random);
      const topology::Demand demand = demand_of(bytes);
      const int degree = int(links.size()) / 32;
      const auto found = synthesise(demand, {degree, 0, 1, topology::usual_seconds(64)}).graph;
      const double cost = plain_cost(bits_of(64, found.links()), bytes);
      fmt::print("{}, noise {}: {:.4f} of the planted graph's cost, {:.4f} of the bound{}\n", name,
                 noise, cost / plain_cost(bits_of(64, links), bytes),
                 cost / demand.in_bytes(least_cost(demand, degree)),
                 found.links() == links ? ", recovered" : "");
    }
  }
}

Matrix large_matrix(const std::string& kind, int nodes) {
  Random random(1);
  const std::vector<int> names = shuffled(nodes, random);
  const auto lognormal = [&](double sigma) {
    const double radius = std::sqrt(-2 * std::log(1 - uniform(random)));
    return std::exp(sigma * radius * std::cos(2 * std::numbers::pi * uniform(random)));
  };
  const auto side = static_cast<int>(std::lround(std::sqrt(nodes)));
  const std::map<std::string, std::function<double(int, int)>> kinds{
      {"even", [&](int, int) { return uniform(random); }},
      {"skewed", [&](int, int) { return lognormal(2.5); }},
      {"sparse", [&](int, int) { return random.below(nodes) < 4 ? uniform(random) : 0; }},
      {"groups", [&](int a, int b) { return uniform(random) * (a / 16 == b / 16 ? 100 : 1); }},
      {"hubs",
       [&](int, int b) {
         return uniform(random) < 2 / std::cbrt(double(nodes) * (b + 1) * (b + 1)) ? lognormal(1)
                                                                                   : 0;
       }},
      {"stencil", [&](int a, int b) {
         const bool is_near =
             std::abs(a / side - b / side) < 2 && std::abs(a % side - b % side) < 2;
         return is_near ? 0.5 + uniform(random) : 0;
       }}};
  Matrix bytes = zero_matrix(nodes);
  const auto& between = kinds.at(kind);
  for (int a = 0; a < nodes; ++a) {
    for (int b = 0; b < nodes; ++b) bytes[names[a]][names[b]] = between(a, b);
  }
  return bytes;
}

void against_longer(const std::string& kind, int nodes, int degree, double factor) {
  const topology::Demand demand = demand_of(large_matrix(kind, nodes));
  const auto hops = [&](const topology::Graph& graph) {
    return cost_of(graph, demand) / demand.total();
  };
  const auto usual = synthesise(demand, {degree, 0, 1, topology::usual_seconds(nodes)});
  const auto longer = synthesise(demand, {degree, 0, 1, factor * topology::usual_seconds(nodes)});
  fmt::print(
      "{}, {} nodes: mean hops {:.3f} greedy, {:.3f} in {:.1f} s, {:.3f} in {:.0f} s: {:+.1f}%\n",
      kind, nodes, hops(usual.greedy), hops(usual.graph), usual.seconds, hops(longer.graph),
      longer.seconds, 100 * (hops(usual.graph) / hops(longer.graph) - 1));
}

}  // namespace

int main(int argc, char** argv) try {
  std::string part = "budget";
  std::string kind = "sparse";
  std::int64_t matrices = 50;
  std::int64_t nodes = 256;
  std::int64_t degree = 4;
  double factor = 10;
  cli::CommandLine line;
  line.flag("part", part, {"exhaustive", "planted", "budget"}, "what to compare with");
  line.flag("matrices", matrices, {1, 100'000}, "of each size, for exhaustive");
  line.flag("traffic", kind, {"even", "skewed", "sparse", "groups", "hubs", "stencil"},
            "for budget");
  line.flag("nodes", nodes, {16, 4096}, "for budget");
  line.flag("degree", degree, {2, 16}, "for budget");
  line.flag("factor", factor, {0, 1000}, "the other budget over the usual one");
  line.parse({argv + 1, argv + argc});
  if (line.given("help")) {
    fmt::print("Example: bench-topology --traffic=hubs --nodes=1024\n\n{}", line.help());
  } else if (part == "exhaustive") {
    against_exhaustive(int(matrices));
  } else if (part == "planted") {
    against_planted();
  } else {
    against_longer(kind, int(nodes), int(degree), factor);
  }
} catch (const cli::UsageError& error) {
  fmt::print(stderr, "bench-topology: {}\n", error.what());
  return 2;
}
