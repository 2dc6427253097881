// The tree-search adapter.
#include "support.hpp"

namespace {

using support::numbers;

// The children of n are 3n + 1 to 3n + 3, as far as they are below `nodes`.
struct Preorder : support::Joins {
  std::int64_t nodes;
  void children(std::int64_t node, rivno::Children<std::int64_t>& out) const {
    for (const auto child : numbers({3 * node + 1, std::min(3 * node + 4, nodes)})) out.push(child);
  }
  static std::vector<std::int64_t> value(std::int64_t node) { return {node}; }

  [[nodiscard]] std::vector<std::int64_t> by_recursion(std::int64_t node) const {
    std::vector<std::int64_t> list{node};
    for (const auto child : numbers({3 * node + 1, std::min(3 * node + 4, nodes)})) {
      list = merge(std::move(list), by_recursion(child));
    }
    return list;
  }
};

TEST(Search, VisitsEachNodeBeforeItsChildrenFromLeftToRight) {
  for (const rivno::Balance balance : support::strategies) {
    const bool reproducible = balance == rivno::Balance::all;
    rivno::Runtime runtime(MPI_COMM_WORLD,
                           {.balance = balance, .threads = 2, .reproducible = reproducible});
    for (const Preorder tree : {Preorder{{}, 1}, Preorder{{}, 20'000}}) {
      EXPECT_EQ(runtime.search(tree, std::int64_t{0}), tree.by_recursion(0));
    }
  }
}

// A full binary tree, whose nodes are their heights. Its value counts nodes, and those in batches.
struct Batched {
  static constexpr bool commutative = true;
  using Counts = std::pair<std::int64_t, std::int64_t>;

  static void children(int height, rivno::Children<int>& out) {
    for (int child = 0; height > 0 && child < 2; ++child) out.push(height - 1);
  }
  static Counts value(int /*height*/) { return {1, 0}; }
  static Counts merge(Counts a, Counts b) { return {a.first + b.first, a.second + b.second}; }
  static Counts visit_batch(std::span<const int> heights, rivno::Children<int>& out) {
    if (heights.empty() || heights.size() > rivno::most_batch_nodes) throw std::logic_error("size");
    for (const int height : heights) children(height, out);
    return {std::ssize(heights), heights.size() > 1 ? std::ssize(heights) : 0};
  }
};

TEST(Search, HandsNodesOverInBatchesWhereTheTreeTakesThem) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  const auto [nodes, in_batches] = runtime.search(Batched{}, 16);
  EXPECT_EQ(nodes, (1 << 17) - 1);
  EXPECT_GT(in_batches, 0);
}

TEST(Search, Goes200000LevelsDeep) {
  // A spine with a leaf on each side of each node.
  struct Spine {
    static void children(int depth, rivno::Children<int>& out) {
      if (depth < 0 || depth == 200'000) return;
      for (const int child : {-1, depth + 1, -1}) out.push(child);
    }
    static double value(int /*depth*/) { return 1; }
  };
  for (const bool reproducible : {false, true}) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.reproducible = reproducible});
    EXPECT_EQ(runtime.search(Spine{}, 0), 600'001);
  }
}

}  // namespace
