// rivno-clique: branch and bound, with a bound that all ranks share and a search that may end
// early.
#include <iostream>

#include "graph_file.hpp"
#include "program.hpp"
#include "tree.hpp"

int main(int argc, char** argv) {
  apps::Program program(
      argc, argv,
      {"rivno-clique",
       "Finds a largest clique of a graph. With --time-limit it gives the best so "
       "far. No clique\nis larger than upper_bound.",
       "brock400_4.clq --time-limit=60"});
  std::string path;
  std::int64_t preset = 0;
  program.argument("FILE", path, "a graph in DIMACS or Matrix Market format, up to 16384 vertices");
  program.flag("bound", preset, {0, clique::most_vertices},
               "look only for cliques of more vertices than this");

  return program.run([&](rivno::Runtime& runtime) {
    clique::Graph graph;
    program.on_root([&] {
      const clique::GraphFile file = clique::read_graph(path);
      if (!file.warning.empty()) std::cerr << "rivno-clique: " + file.warning + '\n';
      graph = file.graph.ordered();
    });
    graph = runtime.from_root([&] { return std::move(graph); });

    const clique::SearchResult greedy{graph.greedy_clique(), 1};
    const clique::Tree tree{graph, static_cast<int>(std::max(preset, std::ssize(greedy.best)))};
    const auto partial =
        runtime.search_partial(tree, clique::Node{clique::whole_tree(graph)}, {.name = "clique"});

    const auto [best, nodes] = tree.merge(greedy, partial.result.value_or(clique::SearchResult{}));
    const auto upper_bound =
        static_cast<std::uint64_t>(std::max(*partial.bound, partial.open_bound.value_or(0)));
    program.result("size", best.size());
    program.result("vertices", graph.numbers_of(best));
    program.result("nodes", nodes);
    program.result("optimal", best.size() == upper_bound);
    program.result("upper_bound", upper_bound);
  });
}
