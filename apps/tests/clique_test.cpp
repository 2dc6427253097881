// The graph files and the kernel of rivno-clique, without MPI.
#include "clique/graph_file.hpp"
#include "clique/search.hpp"
#include "command_line.hpp"
#include "random_graph.hpp"
#include "tests/shell.hpp"

namespace {

clique::Graph ordered_graph(const RandomGraph& random) {
  clique::Graph graph(random.vertices);
  for (const auto& [one, other] : random.edges) graph.join(one, other);
  return graph.ordered();
}

clique::Step search_in_steps(const clique::Graph& graph, int bound, std::int64_t budget,
                             const clique::SubgraphKernel& kernel) {
  clique::Step all{{}, 0, {clique::whole_tree(graph)}};
  while (!all.rest.empty()) {
    const clique::Subtree subtree = all.rest.back();
    all.rest.pop_back();
    const clique::Step step = clique::search(graph, subtree, bound, budget, kernel);
    EXPECT_LE(std::ssize(step.best), subtree.ceiling);
    if (!step.best.empty()) all.best = step.best;
    bound = std::max(bound, static_cast<int>(all.best.size()));
    all.nodes += step.nodes;
    all.rest.insert(all.rest.end(), step.rest.begin(), step.rest.end());
  }
  return all;
}

TEST(CliqueSearch, AgreesWithBruteForceAtEveryWidthAndBudget) {
  const std::vector<std::pair<int, double>> shapes{
      {0, 0},    {1, 0},    {5, 0},     {12, 1},    {24, 0.9},   {40, 0.7},  {63, 0.5},
      {64, 0.5}, {65, 0.5}, {128, 0.4}, {129, 0.4}, {160, 0.45}, {400, 0.2}, {700, 0.02}};
  for (const auto& [vertices, density] : shapes) {
    const RandomGraph random(vertices, density, vertices);
    const clique::Graph graph = ordered_graph(random);
    const int largest = random.largest_clique();
    EXPECT_TRUE(random.is_clique(graph.numbers_of(graph.greedy_clique())));
    for (const std::int64_t budget : {std::int64_t{0}, std::int64_t{2000}, clique::no_budget}) {
      for (const auto* kernel :
           {&clique::portable_subgraph_kernel, &clique::best_subgraph_kernel()}) {
        const clique::Clique best = search_in_steps(graph, 0, budget, *kernel).best;
        EXPECT_EQ(std::ssize(best), largest) << vertices << " vertices, budget " << budget;
        EXPECT_TRUE(random.is_clique(graph.numbers_of(best)));
      }
    }
  }
}

TEST(CliqueSearch, StepsSearchTheSameTreeAsOneRecursion) {
  const RandomGraph random(260, 0.6, 1);
  const clique::Graph graph = ordered_graph(random);
  const clique::Subtree root = clique::whole_tree(graph);
  const clique::Clique best = clique::search(graph, root, 0).best;
  EXPECT_TRUE(random.is_clique(graph.numbers_of(best)));
  const int largest = static_cast<int>(best.size());
  const std::uint64_t nodes = clique::search(graph, root, largest).nodes;
  EXPECT_LT(clique::search(graph, root, largest, 2000).nodes, nodes / 100);
  for (const std::int64_t budget : {0, 2000}) {
    const clique::Step steps =
        search_in_steps(graph, largest, budget, clique::portable_subgraph_kernel);
    EXPECT_EQ(steps.nodes, nodes);
    EXPECT_THAT(steps.best, testing::IsEmpty());
  }
}

class GraphFiles : public Shell {
 protected:
  clique::GraphFile open(const std::string& text) {
    std::ofstream(folder / "g") << text;
    return clique::read_graph(folder / "g");
  }
};

TEST_F(GraphFiles, EverySpellingGivesTheSameGraph) {
  const std::vector<clique::Word> path_and_loner{0b0010, 0b0101, 0b0010, 0};
  const std::string banner = "%%MatrixMarket matrix ";
  const std::vector<std::string> texts{
      "p edge 4 2\ne 1 2\ne 2 3\n",
      "p col 4 4\ne 1 2\ne 3 2",
      "p edge 4 1\ne 1 2\ne 2 1\ne 4 4\ne 2 3\ne 2 3\n",
      "\xEF\xBB\xBF\r\nc note\r\nc---\r\np\tedge  4\t2\t\r\n\r\n e\t1\t2 \r\nc\r\ne 2 3\r\n\r\n",
      "p edge 4 2\nn 1 7\nn 4 -0.5\nd 2 L2\nv 1 0.1 0.2\nx seed 1\ne 1 2 10\ne 2 3 0\n",
      "18\nc note\np edge 4 2\n" + std::string("\x00\x80\x40\x00", 4),
      "\n" + banner + "coordinate pattern symmetric\n4 4 4\n2 1\n1 2\n3 2\n4 4\n",
      banner + "coordinate real general\n4 4 3\n1 2 -1\n3 2 0.5\n1 4 0\n",
      banner + "array integer skew-symmetric\n4 4\n1\n0\n0\n1\n0\n0\n"};
  for (const std::string& text : texts) {
    const clique::GraphFile file = open(text);
    EXPECT_EQ(file.graph.rows(), path_and_loner) << text;
    EXPECT_EQ(file.warning, "") << text;
  }
  EXPECT_THAT(open("p edge 4 3\ne 1 2\n").warning,
              testing::EndsWith("g:2: warning: the file ends after 1 of its 3 edges"));
}

TEST_F(GraphFiles, ABinaryFileWithLongRowsIsReadThroughGzip) {
  // The rows of vertices 9 and 10 have two bytes, and those of vertex 10 are an LF and a bit.
  const std::string rows = std::string(8, '\0') + std::string("\x01\x00\x0a\x80", 4);
  const auto expected = open("p edge 10 4\ne 9 8\ne 10 5\ne 10 7\ne 10 9\n").graph.rows();
  EXPECT_EQ(open("12\np edge 10 4\n" + rows).graph.rows(), expected);
  shell("gzip g");
  EXPECT_EQ(clique::read_graph(folder / "g.gz").graph.rows(), expected);
}

TEST_F(GraphFiles, AFaultIsNamedWithItsFileAndLine) {
  const std::string pattern = "%%MatrixMarket matrix coordinate pattern general\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "1: the file is empty"},
      {"c only\nc notes\n", "2: the file ends with no line 'p edge"},
      {"c\ne 1 2\n", "2: the line 'p edge VERTICES EDGES' must come before"},
      {"1 2\n", "1: a line of a DIMACS graph starts with c, p, e or n, not '1'"},
      {"3\n1 2\n", "1: a number alone starts a binary DIMACS file, but no line 'p edge"},
      {"11\np edge 3 1\n\x80\x80", "1: the binary DIMACS file ends after 2 of its 3 rows"},
      {"11\np edge 1 0\n\x80\x80", "1: the binary DIMACS file goes on after its last row"},
      {"p cnf 3 1\n", "1: expected 'edge' or 'col' after 'p', not 'cnf'"},
      {"p edge 16385 0\n", "1: the number of vertices must be a whole number from 0 to 16384"},
      {"p edge 3\n", "1: the number of edges must"},
      {"p edge 3 1\np edge 3 1\n", "2: there is a second 'p' line"},
      {"p edge 3 1\n\ne 0 1\n", "3: the vertex must be a whole number from 1 to 3, not '0'"},
      {"p edge 3 1\nn 4 1\n", "2: the vertex must be a whole number from 1 to 3, not '4'"},
      {"p edge 3 1\ne 1", "2: the vertex must be a whole number from 1 to 3, not the end"},
      {"p edge 3 2\ne 1 2 e 2 3\n", "2: expected the end of the line, not 'e'"},
      {pattern + "2 3 0\n", "2: a graph needs a square matrix, not 2 x 3"},
      {pattern + "16385 16385 0\n", "2: the number of rows must be a whole number from 0 to 16384"},
      {"\n" + pattern + "2 2 1\n1 3\n", "4: the column must"}};
  for (const auto& fault : cases) {
    EXPECT_THAT([&] { open(fault.first); },
                testing::ThrowsMessage<cli::UsageError>(testing::HasSubstr("g:" + fault.second)));
  }
}

}  // namespace
