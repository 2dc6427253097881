// The plain serial programs that efficiencies are measured against, on the apps' own kernels.
#include <chrono>
#include <iostream>
#include <string>
#include <vector>

#include "transport/slab.hpp"
#include "uts/tree.hpp"

namespace {

std::uint64_t count_nodes(const std::string& name) {
  const uts::Tree tree(uts::official_trees().at(name));
  std::vector<uts::Node> stack{tree.root()};
  rivno::Children<uts::Node> children(stack);
  uts::Counts counts;
  while (!stack.empty()) {
    const uts::Node node = stack.back();
    stack.pop_back();
    tree.children(node, children);
    counts = uts::Tree::merge(counts, uts::Tree::value(node));
  }
  std::cerr << "leaves " << counts.leaves << ", depth " << counts.depth << '\n';
  return counts.nodes;
}

// rivno-transport's defaults, with a million bins.
std::uint64_t count_transmitted(std::int64_t particles) {
  const transport::Slab slab{5, 0.9, 1, 1'000'000};
  std::vector<std::uint64_t> counts(slab.layers + 2);
  for (std::int64_t i = 0; i < particles; ++i) slab(i, {counts.data(), counts.size()});
  return counts[slab.transmitted()];
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 2 || (words[0] != "uts" && words[0] != "transport")) {
    std::cerr << "usage: bench-serial uts TREE, or bench-serial transport PARTICLES\n";
    return 2;
  }
  const auto began = std::chrono::steady_clock::now();
  const std::uint64_t answer =
      words[0] == "uts" ? count_nodes(words[1]) : count_transmitted(std::stoll(words[1]));
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  std::cout << R"({"answer":)" << answer << R"(,"seconds":)" << took.count() << "}\n";
} catch (const std::exception& error) {
  std::cerr << "bench-serial: bad tree or count: " << error.what() << '\n';
  return 2;
}
