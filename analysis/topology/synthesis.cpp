#include "synthesis.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "annealing.hpp"
#include "connectivity.hpp"
#include "greedy.hpp"
#include "rewiring.hpp"

namespace topology {
namespace {

/// The best graph so far.
class BestGraph {
 public:
  BestGraph(const Demand& demand, Graph first)
      : demand_(demand),
        graph_(std::move(first)),
        cost_(cost_of(graph_, demand)),
        bound_(least_cost(demand, graph_.ports())) {}

  void offer(Graph graph) {
    const double cost = cost_of(graph, demand_);
    if (cost >= cost_) return;
    graph_ = std::move(graph);
    cost_ = cost;
  }

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] bool is_optimal() const { return meets(cost_, bound_); }

 private:
  const Demand& demand_;
  Graph graph_;
  double cost_;
  double bound_;
};

void search(BestGraph& best, const Demand& demand, const Demand& heavy_demand, int paths,
            const Stage& stage, Random& random) {
  const TemperatureSchedule hot{0.07, 0.012};
  const TemperatureSchedule cold{0.012, 0.001};
  Annealing whole(demand, paths, random);
  const double nodes = demand.nodes();
  // On a small network annealing converges long before the time is up, so it restarts at various
  // temperatures.
  const int rounds = std::clamp(int(stage.left() / (2000 * nodes * nodes * nodes)), 1, 1000);
  // Where a few pairs have nearly all the weight, annealing on those alone gets close far sooner.
  if (heavy_demand.pairs().size() < demand.pairs().size() &&
      heavy_demand.total() > 0.95 * demand.total()) {
    best.offer(Annealing(heavy_demand, paths, random).run(best.graph(), hot, stage.part(0.75)));
    if (rounds == 1) return best.offer(whole.run(best.graph(), cold, stage.part(1)));
  }
  for (int round = 0; round < rounds && !best.is_optimal(); ++round) {
    const Stage own = stage.part(1.0 / (rounds - round));
    const double heat = round == 0 ? 1 : std::exp2(round % 8 - 3);
    best.offer(whole.run(best.graph(), {heat * hot.first, heat * hot.last}, own.part(0.9)));
    best.offer(whole.run(best.graph(), cold, own.part(1)));
  }
}

}  // namespace

double usual_seconds(int nodes) { return std::clamp(nodes / 32.0, 2.0, 60.0); }

void check_request(int nodes, const Request& request) {
  constexpr int most_nodes = 4096;
  constexpr int most_ports = 1 << 16;
  const int degree = std::min(request.degree, nodes - 1);
  const int paths = request.tolerate + 1;
  const auto refuse = [&](const char* reason, int number) {
    throw cli::UsageError(fmt::format(fmt::runtime(reason), number, fmt::arg("nodes", nodes),
                                      fmt::arg("k", request.tolerate), fmt::arg("paths", paths)));
  };
  if (nodes > most_nodes) refuse("the traffic has {nodes} nodes; the limit is {0}", most_nodes);
  if (nodes * degree > most_ports) {
    refuse("--degree is too high for {nodes} nodes; the limit is {0}", most_ports / nodes);
  }
  if (paths > 1 && nodes <= paths) {
    refuse(
        "--tolerate={k} needs {0} nodes or more, so that each can have {paths} links; the "
        "traffic has {nodes}",
        paths + 1);
  }
  if (paths > request.degree) {
    refuse(
        "--tolerate={k} needs --degree={0} or more, or a node is cut off when all its links fail",
        paths);
  }
  if (degree == 1 && nodes > 2) {
    refuse("--degree=1 connects at most 2 nodes, and the traffic has {0}", nodes);
  }
  if (paths == degree && nodes * degree % 2 == 1) {
    refuse(
        "--tolerate={k} needs {paths} links at each of {nodes} nodes, an odd number of link "
        "ends; use --degree={0}",
        degree + 1);
  }
}

Synthesis synthesise(const Demand& demand, const Request& request) {
  const int nodes = demand.nodes();
  check_request(nodes, request);
  const int degree = std::min(request.degree, nodes - 1);
  const int paths = std::min(request.tolerate + 1, nodes - 1);
  Random random(request.seed);
  // The greedy graph and the standards' first mappings are made even where there is no search.
  const double seconds = std::max(request.seconds, 1.0);
  const double enough_work = 2e4 * std::pow(nodes, 4);
  Budget budget(std::min(Budget::work_per_second * request.seconds, enough_work), seconds);
  const Graph greedy = greedy_graph(demand, degree, paths,
                                    {budget, 0.1 * Budget::work_per_second * seconds}, random);
  BestGraph best(demand, greedy);

  const Stage stage(budget, budget.left());
  const Demand heavy_demand = demand.heaviest(sparse_pairs(demand));
  std::vector<Standard> standards = standard_networks(demand, heavy_demand, degree, paths,
                                                      stage.part(degree > 2 ? 0.12 : 1), random);
  for (const Standard& standard : standards) {
    if (!standard.fits) continue;
    Graph graph = standard.graph.renamed(in_order(nodes), degree);
    fill_ports(graph, random);
    best.offer(std::move(graph));
  }
  if (degree > 2 && !best.is_optimal() && !stage.is_over()) {
    search(best, demand, heavy_demand, paths, stage, random);
  }
  if (degree == 2) standards.front().graph = best.graph();
  if (!Connectivity(best.graph(), paths).holds()) {
    throw std::logic_error("the graph that was found does not bear the failures");
  }
  return {best.graph(), greedy, std::move(standards), budget.was_cut_short(),
          budget.seconds_used()};
}

}  // namespace topology
