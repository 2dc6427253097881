// How long a search takes to return after its last node. All ranks must be on one machine.
#include <atomic>
#include <rivno/rivno.hpp>

#include "program.hpp"
#include "timing.hpp"
#include "uts/tree.hpp"

namespace {

struct StampedTree : uts::Tree {
  using Tree::Tree;

  [[nodiscard]] uts::Counts value(const uts::Node& node) const {
    last_node_at.store(bench::machine_seconds(), std::memory_order_relaxed);
    return Tree::value(node);
  }

  mutable std::atomic<double> last_node_at = 0;
};

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(
      argc, argv,
      {"bench-ending", "Times the last node of a UTS tree to the last rank's return.",
       "--tree=T3L"});
  std::string name = "T1L";
  program.flag("tree", name, {"T1", "T3", "T1L", "T3L"}, "an official tree");

  return program.run([&](rivno::Runtime& runtime) {
    const StampedTree tree(uts::official_trees().at(name));
    const uts::Counts counts = runtime.search(tree, tree.root());
    const double returned_at = bench::most_of_any_rank(bench::machine_seconds());
    program.result("nodes", counts.nodes);
    program.result("milliseconds",
                   1e3 * (returned_at - bench::most_of_any_rank(tree.last_node_at)));
  });
}
