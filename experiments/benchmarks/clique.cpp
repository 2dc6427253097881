// bench-clique: rivno-clique's kernel as one plain recursion, with no MPI and no Rivno.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iostream>

#include "clique/graph_file.hpp"
#include "clique/search.hpp"
#include "command_line.hpp"

int main(int argc, char** argv) try {
  std::string path;
  std::int64_t preset = 0;
  cli::CommandLine line;
  line.argument("FILE", path, "a graph, as for rivno-clique");
  line.flag("bound", preset, {0, clique::most_vertices}, "look only for larger cliques");
  line.parse({argv + 1, argv + argc});
  if (line.given("help")) {
    std::cout << "Makes rivno-clique's search on one thread, and prints JSON.\n\n" << line.help();
    return 0;
  }

  const clique::Graph graph = clique::read_graph(path).graph.ordered();
  const std::int64_t greedy = std::ssize(graph.greedy_clique());
  const auto began = std::chrono::steady_clock::now();
  const clique::Step all =
      clique::search(graph, clique::whole_tree(graph), static_cast<int>(std::max(preset, greedy)));
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
  fmt::print(R"({{"result":{{"size":{},"nodes":{}}},"run":{{"seconds":{},"kernel":"{}"}}}})"
             "\n",
             std::max(greedy, std::ssize(all.best)), all.nodes + 1, taken.count(),
             clique::best_subgraph_kernel().name);
  return 0;
} catch (const cli::UsageError& error) {
  std::cerr << "bench-clique: " << error.what() << '\n';
  return 2;
}
