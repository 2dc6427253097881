// The synthesis against slow, plain answers, and `rivno topology` as a user runs it.
#include "networks.hpp"
#include "tool.hpp"
#include "topology/connectivity.hpp"
#include "topology/failures.hpp"
#include "topology/greedy.hpp"
#include "topology/move_evaluator.hpp"
#include "topology/network_metrics.hpp"
#include "topology/rewiring.hpp"
#include "topology/synthesis.hpp"

namespace topology {
namespace {

using namespace networks;

double plain_cost_of(const Graph& graph, const Matrix& bytes) {
  return plain_cost(bits_of(graph.nodes(), graph.links()), bytes);
}

TEST(Synthesis, MatchesExhaustiveSearchAndRefusesOnlyWhatThatCannotDo) {
  std::uint64_t seed = 0;
  for (int nodes = 2; nodes <= 8; ++nodes) {
    for (int degree = 1; degree <= (nodes < 7 ? nodes : 10 - nodes); ++degree) {
      for (int tolerate = 0; tolerate <= degree; ++tolerate) {
        SCOPED_TRACE("seed " + std::to_string(++seed));
        const Matrix bytes = random_matrix(nodes, seed);
        const Request request{degree, tolerate, seed, 0.03};
        const double least = Exhaustive{bytes, degree, tolerate}.search();
        if (std::isinf(least)) {
          EXPECT_THROW(check_request(nodes, request), cli::UsageError);
          continue;
        }
        const Graph graph = synthesise(demand_of(bytes), request).graph;
        EXPECT_NEAR(plain_cost_of(graph, bytes), least, 1e-12 * least);
        const Demand demand = demand_of(bytes);
        EXPECT_LE(least_cost(demand, degree), cost_of(graph, demand) * (1 + 1e-12));
        EXPECT_LE(graph.degree(), degree);
        EXPECT_TRUE(survives(bits_of(nodes, graph.links()), bytes, tolerate));
      }
    }
  }
}

TEST(Synthesis, RecoversAPlantedRingTorusAndHypercube) {
  Random random(1);
  for (const int side : {64, 8, 2}) {
    const std::vector<Link> links = planted_links(side, random);
    const Request request{int(links.size()) / 32, 1, 1, 0.05};
    const Demand clean = demand_of(planted_matrix(links, 0, random));
    const Graph found = synthesise(clean, request).graph;
    EXPECT_EQ(found.links(), links);
    EXPECT_EQ(cost_of(found, clean), least_cost(clean, request.degree));
    for (const double noise : {10, 500}) {
      const Matrix bytes = planted_matrix(links, noise, random);
      EXPECT_LE(plain_cost_of(synthesise(demand_of(bytes), request).graph, bytes),
                plain_cost(bits_of(64, links), bytes) * (1 + 1e-12));
    }
  }
}

TEST(Synthesis, TheBoundIsTightForAMasterAndItsWorkers) {
  Matrix bytes(17, std::vector<double>(17));
  std::fill(bytes[0].begin() + 1, bytes[0].end(), 1);
  const Demand demand = demand_of(bytes);
  EXPECT_EQ(least_cost(demand, 4), cost_of(synthesise(demand, {4, 0, 1, 0.1}).graph, demand));
}

TEST(Synthesis, ImprovesOnItsStartsAndGivesTheSameGraphForASeed) {
  const Demand demand = demand_of(random_matrix(48, 2));
  const Synthesis found = synthesise(demand, {4, 3, 7, 0.1});
  const double cost = cost_of(found.graph, demand);
  EXPECT_LT(cost, 0.99 * cost_of(found.greedy, demand));
  EXPECT_GT(cost, least_cost(demand, 4));
  for (const Standard& standard : found.standards) {
    EXPECT_EQ(standard.fits, standard.name.starts_with("torus")) << standard.name;
    EXPECT_TRUE(!standard.fits || cost < cost_of(standard.graph, demand));
  }
  // Only a build with sanitizers is slow enough to be cut short by the clock.
  const Synthesis again = synthesise(demand, {4, 3, 7, 0.1});
  EXPECT_TRUE(found.was_cut_short || again.was_cut_short ||
              again.graph.links() == found.graph.links());
  EXPECT_NE(synthesise(demand, {4, 3, 8, 0.1}).graph.links(), found.graph.links());
}

TEST(Synthesis, StartsFromAGraphThatSurvivesTheFailuresThoughTheTrafficIsDisconnected) {
  Random random(1);
  Budget budget(0, 1);
  for (int nodes = 3; nodes <= 13; ++nodes) {
    Matrix islands = zero_matrix(nodes);
    for (int i = 0; i < nodes * nodes; ++i)
      islands[i / nodes][i % nodes] = i / nodes % 2 == i % nodes % 2;
    for (int paths = 1; paths < std::min(nodes, 5); ++paths) {
      const int degree = std::max(2, paths + nodes * paths % 2);
      for (const Graph& graph :
           {greedy_graph(demand_of(islands), degree, paths, {budget, 1e9}, random),
            sparsest_graph(nodes, degree, paths)}) {
        EXPECT_TRUE(survives(bits_of(nodes, graph.links()), islands, paths - 1))
            << nodes << ' ' << paths;
      }
    }
  }
}

TEST(Connectivity, AgreesWithTryingEveryFailure) {
  Random random(1);
  int held = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    const int nodes = 5 + random.below(8);
    const int paths = 1 + random.below(4);
    Graph graph(nodes, nodes - 1);
    // Two halves with few links between them, or the least degree would mostly decide.
    for (int left = nodes * nodes; left > 0; --left) {
      const int a = random.below(nodes);
      const int b = random.below(nodes);
      if (graph.can_link(a, b) && (a % 2 == b % 2 || random.below(6) == 0)) graph.link(a, b);
    }
    const bool holds = Connectivity(graph, paths).holds();
    ASSERT_EQ(holds, survives(bits_of(nodes, graph.links()), zero_matrix(nodes), paths - 1))
        << trial;
    held += holds ? 1 : 0;
  }
  EXPECT_THAT(held, testing::AllOf(testing::Gt(300), testing::Lt(1200)));
}

// 301 nodes need two blocks of bits, and leave a port free.
TEST(MoveEvaluator, FollowsTheTrueCostThroughMovesThatAreKeptAndUndone) {
  Random random(1);
  Budget budget(0, 1);
  const Demand demand = demand_of(random_matrix(301, 2)).heaviest(2000);
  for (const auto& evaluator : {sparse_evaluator(demand), dense_evaluator(demand)}) {
    Graph graph(demand.nodes(), 5);
    fill_ports(graph, random);
    Rewiring rewiring(graph);
    Neighbourhoods neighbourhoods(graph, evaluator->radius_for(8));
    evaluator->reset(hops_of(graph, demand), neighbourhoods.max_radius());
    double cost = cost_of(graph, demand);
    for (int move = 0; move < 300; ++move) {
      const int a = random.below(300);
      const int b = a + 1 + random.below(300 - a);
      if (move % 7 == 0 || graph.linked(a, b)) {
        rewiring.swap_nodes(a, b);
      } else {
        rewiring.join({a, b}, {graph.any_neighbour(a, random), graph.any_neighbour(b, random)},
                      random);
      }
      neighbourhoods.touch(rewiring.added());
      neighbourhoods.touch(rewiring.removed());
      CostDelta delta;
      for (int radius = 1; radius <= neighbourhoods.max_radius() - move % 2; ++radius) {
        neighbourhoods.update_next_radius();
        delta = evaluator->evaluate(neighbourhoods, radius, {budget, 0});
      }
      if (move % 2 == 1) {
        rewiring.undo();
        neighbourhoods.undo();
        continue;
      }
      rewiring.commit();
      neighbourhoods.commit();
      evaluator->commit();
      cost += delta.change;
    }
    EXPECT_NEAR(cost, cost_of(graph, demand), 1e-6 * cost);
  }
}

TEST(NetworkMetrics, AndTheCostOfEachFailureAgreeWithStartingAfresh) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const int nodes = 5 + int(seed);
    const Matrix bytes = random_matrix(nodes, seed / 3);
    const Demand demand = demand_of(bytes);
    const Graph graph = synthesise(demand, {2 + int(seed % 3), 1, seed, 0}).graph;
    const NetworkMetrics metrics(graph, demand);
    const double slack = 1e-10 * metrics.cost;
    EXPECT_NEAR(metrics.cost, plain_cost_of(graph, bytes), slack);
    EXPECT_NEAR(std::reduce(metrics.loads.begin(), metrics.loads.end()), metrics.cost, slack);
    const FailureCosts costs = failure_costs(graph, demand);
    for (int node = 0; node < nodes; ++node) {
      EXPECT_NEAR(costs.of_nodes[node],
                  plain_cost(bits_of(nodes, metrics.links), bytes, 1ULL << node), slack);
    }
    for (int link = 0; link < std::ssize(metrics.links); ++link) {
      std::vector<Link> others = metrics.links;
      others.erase(others.begin() + link);
      EXPECT_NEAR(costs.of_links[link], plain_cost(bits_of(nodes, others), bytes), slack);
    }
  }
}

class TopologyCommand : public Tool {
 protected:
  nlohmann::json network(const std::string& csv, const std::string& flags) {
    std::ofstream(folder / "flows.csv") << csv;
    const Printed printed = rivno("topology flows.csv --json --seconds=0.05 " + flags);
    EXPECT_EQ(printed.err, "") << flags;
    return nlohmann::json::parse(printed.out);
  }

  // The ring 0-2-1-3, and 4 bytes across it.
  const std::string square = "0,4,10,0\n0,0,0,30\n0,20,0,0\n40,0,0,0\n";
};

TEST_F(TopologyCommand, WritesTheNetworkWithItsFigures) {
  const auto found =
      network(square, "--degree=2 --tolerate=1 -o net.json --dot=net.dot --html=net.html");
  const auto file = nlohmann::json::parse(read("net.json"));
  EXPECT_EQ(file, nlohmann::json::parse(R"({"format": "rivno-network", "version": 1, "nodes": 4,
      "links": [[0, 2], [0, 3], [1, 2], [1, 3]], "cost": 108, "lower_bound": 108, "greedy_cost": 108,
      "bytes": 104, "degree": 2, "diameter": 2, "busiest_link": {"link": [0, 3], "bytes": 42},
      "tolerate": 1, "seed": 1, "worst_failure":
      {"cost": 188, "link": [0, 3], "link_cost": 188, "node": 2, "node_cost": 78}})"));
  EXPECT_EQ(found["standards"].size(), 3);
  EXPECT_THAT(read("net.dot"), testing::HasSubstr("1 -- 3"));
  EXPECT_THAT(read("net.html"), testing::HasSubstr("[12,42,22,32]"));
  EXPECT_THAT(rivno("topology flows.csv --degree=2").out,
              testing::ContainsRegex("lower bound +108 .*ring +108 .*torus.*hypercube.*link: 0-3"));
}

TEST_F(TopologyCommand, TakesTheSmallestAndOddestTraffic) {
  EXPECT_EQ(network("0\n", "--degree=1 --dot=net.dot --html=net.html")["links"].size(), 0);
  EXPECT_EQ(network("0,3\n0.5,0\n", "--degree=1")["cost"], 3.5);
  EXPECT_EQ(network("0,0,0\n0,0,0\n0,0,0\n", "--degree=1000")["links"].size(), 3);
  EXPECT_EQ(network("0,1e-300,0\n0,0,0\n0,0,0\n", "--degree=2")["cost"], 1e-300);
  EXPECT_EQ(network("\xEF\xBB\xBF;a;b;c;d\r\na;;4;10;\r\nb;;;;30\r\nc;;20;;\r\nd;40;;;\r\n",
                    "--degree=2")["cost"],
            108);
}

TEST_F(TopologyCommand, RefusesWithTheReasonAndLosesNothing) {
  const std::string five = "0,1,1,1,1\n0,0,0,0,0\n0,0,0,0,0\n0,0,0,0,0\n0,0,0,0,0\n";
  network(five, "--degree=3 -o net.json");
  const std::string before = read("net.json");
  for (const auto& [flags, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "--degree is needed"},
           {"--degree=1", "connects at most 2 nodes"},
           {"--degree=2 --tolerate=2", "needs --degree=3"},
           {"--degree=3 --tolerate=2", "an odd number of link ends"},
           {"--degree=9 --tolerate=4", "needs 6 nodes or more"},
           {"--degree=2 --dot=./flows.csv", "it is an input too"},
           {"--degree=2 --dot=net.json", "another output"},
           {"--degree=2 --html=absent/net.html", "No such file or directory"}}) {
    expect_refusal("topology flows.csv -o net.json " + flags, cause);
  }
  expect_refusal("topology flows.csv --degree=2 -o net.html", "give --html");
  EXPECT_EQ(read("net.json"), before);
  EXPECT_EQ(read("flows.csv"), five);
}

}  // namespace
}  // namespace topology
