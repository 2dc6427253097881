// Trees whose nodes take nanoseconds, with no cut-off, each beside its plain recursion.
#include <limits>
#include <rivno/rivno.hpp>

#include "program.hpp"
#include "timing.hpp"

namespace {

// The ways to write a number as a sum. A node has what is left, and the largest part allowed.
struct Partitions {
  using Node = std::pair<int, int>;

  static void children(const Node& node, rivno::Children<Node>& out) {
    for (int part = 1; part <= std::min(node.first, node.second); ++part) {
      out.push({node.first - part, part});
    }
  }
  static std::int64_t value(const Node& node) { return node.first == 0 ? 1 : 0; }
  static std::int64_t recurse(Node node) {
    std::int64_t count = value(node);
    for (int part = 1; part <= std::min(node.first, node.second); ++part) {
      count += recurse({node.first - part, part});
    }
    return count;
  }
};

struct Queens {
  struct Node {
    unsigned columns, rising, falling;
  };
  unsigned row;

  static Node with(Node board, unsigned queen) {
    return {board.columns | queen, (board.rising | queen) << 1, (board.falling | queen) >> 1};
  }
  [[nodiscard]] unsigned safe(Node board) const {
    return row & ~(board.columns | board.rising | board.falling);
  }
  void children(const Node& board, rivno::Children<Node>& out) const {
    for (unsigned free = safe(board); free != 0; free &= free - 1) {
      out.push(with(board, free & -free));
    }
  }
  [[nodiscard]] std::int64_t value(const Node& board) const { return board.columns == row ? 1 : 0; }
  [[nodiscard]] std::int64_t recurse(Node board) const {
    std::int64_t count = value(board);
    for (unsigned free = safe(board); free != 0; free &= free - 1) {
      count += recurse(with(board, free & -free));
    }
    return count;
  }
};

// The subsets of the weights that have a given sum. A node has decided on those before `next`.
struct SubsetSums {
  struct Node {
    int next, missing;
  };
  std::vector<int> weights;

  [[nodiscard]] bool is_leaf(Node node) const { return node.next == std::ssize(weights); }
  void children(const Node& node, rivno::Children<Node>& out) const {
    if (is_leaf(node)) return;
    const int weight = weights[node.next];
    out.push({node.next + 1, node.missing});
    if (weight <= node.missing) out.push({node.next + 1, node.missing - weight});
  }
  [[nodiscard]] std::int64_t value(const Node& node) const {
    return is_leaf(node) && node.missing == 0 ? 1 : 0;
  }
  [[nodiscard]] std::int64_t recurse(Node node) const {
    if (is_leaf(node)) return value(node);
    const int weight = weights[node.next];
    std::int64_t count = recurse({node.next + 1, node.missing});
    if (weight <= node.missing) count += recurse({node.next + 1, node.missing - weight});
    return count;
  }
};

// The size of a tree in which a cheap hash gives each node from none to three children.
struct RandomTree {
  struct Node {
    std::uint64_t hash;
    std::int64_t height;
  };

  static std::uint64_t width(Node node) { return node.height == 0 ? 0 : node.hash >> 62; }
  static Node below(Node node, std::uint64_t index) {
    const std::uint64_t product = (node.hash + index) * 0x9e3779b97f4a7c15;
    return {product ^ (product >> 29), node.height - 1};
  }
  static void children(const Node& node, rivno::Children<Node>& out) {
    for (std::uint64_t i = 0; i < width(node); ++i) out.push(below(node, i));
  }
  static std::int64_t value(const Node& /*node*/) { return 1; }
  static std::int64_t recurse(Node node) {
    std::int64_t count = value(node);
    for (std::uint64_t i = 0; i < width(node); ++i) count += recurse(below(node, i));
    return count;
  }
};

// The two take turns, and each counts with its best round.
template <class Tree>
void compare(apps::Program& program, const std::string& name, const Tree& tree,
             typename Tree::Node root, std::int64_t rounds) {
  rivno::Runtime& runtime = program.runtime();
  // The compiler can then neither move the recursion past the clock nor do it only once.
  const Tree* volatile const hidden = &tree;
  volatile std::int64_t expected = 0;
  std::int64_t count = 0;
  double serial = std::numeric_limits<double>::infinity();
  double ours = serial;
  for (std::int64_t round = 0; round < rounds; ++round) {
    serial = std::min(serial, runtime.from_root([&] {
      const double began = MPI_Wtime();
      const auto* volatile const start = &root;
      expected = hidden->recurse(*start);
      return MPI_Wtime() - began;
    }));
    ours = std::min(ours, bench::timed([&] { count = runtime.search(tree, root); }));
    runtime.from_root([&] {
      if (count != expected) throw std::logic_error("a wrong count of " + name);
    });
  }
  program.result(name + "_count", static_cast<std::uint64_t>(count));
  program.result(name + "_recursion_seconds", serial);
  program.result(name + "_seconds", ours);
  program.result(name + "_efficiency", serial / ours / runtime.ranks() / runtime.threads());
}

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(
      argc, argv,
      {"bench-small-trees", "Times searches of trees of tiny nodes against plain recursion.",
       "--queens=15 --rounds=3"});
  std::int64_t number = 90;
  std::int64_t queens = 14;
  std::int64_t weights = 28;
  std::int64_t height = 42;
  std::int64_t rounds = 5;
  program.flag("partitions", number, {1, 200}, "the number to write as sums");
  program.flag("queens", queens, {1, 20}, "the side of the board");
  program.flag("weights", weights, {1, 50}, "how many the subsets are drawn from");
  program.flag("height", height, {1, 80}, "the height of the random tree");
  program.flag("rounds", rounds, {1, 1000}, "how often each is timed");

  return program.run([&](rivno::Runtime& /*runtime*/) {
    SubsetSums subsets;
    int total = 0;
    for (int i = 0; i < weights; ++i)
      total += subsets.weights.emplace_back(1 + (i * 7919 + 13) % 97);
    const auto whole = static_cast<int>(number);

    compare(program, "partitions", Partitions{}, {whole, whole}, rounds);
    compare(program, "queens", Queens{(1U << queens) - 1}, {}, rounds);
    compare(program, "subset_sums", subsets, {0, total / 2}, rounds);
    compare(program, "random_tree", RandomTree{}, {0xf234567812345679, height}, rounds);
  });
}
