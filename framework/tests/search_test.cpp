// The tree-search adapter.
#include <array>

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

// Nodes of several kinds, each of which holds a number.
struct Boxed {
  std::vector<std::int64_t> number;
  template <class Archive>
  void serialize(Archive& archive) {
    archive(number);
  }
};
using Pair = std::pair<std::int64_t, int>;
using Large = std::array<std::int64_t, 40>;
static_assert(rivno::detail::SmallNode<Pair> && !rivno::detail::SmallNode<Large> &&
              !rivno::detail::SmallNode<Boxed>);

template <class Node>
Node node_of(std::int64_t number) {
  if constexpr (std::same_as<Node, Boxed>) {
    return {{number}};
  } else {
    return {number, 7};
  }
}
std::int64_t number_of(const Boxed& node) { return node.number.at(0); }
std::int64_t number_of(const auto& node) { return std::get<1>(node) == 7 ? std::get<0>(node) : -1; }

// The numbers below `nodes` as a heap, in which a node has `width` children.
template <class Node>
struct Heap {
  std::int64_t nodes;
  std::int64_t width;
  std::int64_t throws_after = -1;

  void children(const Node& node, rivno::Children<Node>& out) const {
    for (std::int64_t i = 1; i <= width && width * number_of(node) + i < nodes; ++i) {
      out.push(node_of<Node>(width * number_of(node) + i));
      if (width * number_of(node) + i == throws_after) throw std::runtime_error("a bad child");
    }
  }
  static std::int64_t value(const Node& node) { return number_of(node) * number_of(node); }
  [[nodiscard]] std::int64_t sum() const { return (nodes - 1) * nodes * (2 * nodes - 1) / 6; }
};

template <class Node>
void expect_each_node_once(rivno::Runtime& runtime) {
  for (const std::int64_t width : {1, 2, 3, 64, 65, 300}) {
    const Heap<Node> tree{100'000, width};
    EXPECT_EQ(runtime.search(tree, node_of<Node>(0)), tree.sum()) << width;
  }
}

TEST(Search, VisitsNodesOfAnyKindAndWidthOnce) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  expect_each_node_once<Pair>(runtime);
  expect_each_node_once<Large>(runtime);
  expect_each_node_once<Boxed>(runtime);
}

TEST(Search, BlamesChildrenThatThrowAfterAPush) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  support::expect_error(
      [&] { return runtime.search(Heap<Pair>{100'000, 3, 70'001}, node_of<Pair>(0)); },
      {"children", "a bad child"});
  const Heap<Pair> sound{100'000, 3};
  EXPECT_EQ(runtime.search(sound, node_of<Pair>(0)), sound.sum());
}

// Allows walks of `steps` steps, and ends them at any demand.
class FixedSteps final : public rivno::detail::StepCounter {
 public:
  FixedSteps(const std::atomic<std::uint32_t>& demand, std::int64_t steps) : StepCounter(demand) {
    allow(steps);
  }
  using StepCounter::steps_left;

 private:
  bool renew() override { return false; }
};

// The children of n are 100n + 1 to 100n + 100. Its value lists the nodes as they are visited.
struct Listed : support::Joins, support::Commutes {
  std::atomic<std::uint32_t>* demand;
  int wanted_at;

  void children(int node, rivno::Children<int>& out) const {
    if (node == wanted_at) ++*demand;
    for (int i = 1; node <= 100 && i <= 100; ++i) out.push(100 * node + i);
  }
  static std::vector<int> value(int node) { return {node}; }
};

// Compares one walk from the root with as many steps on a plain stack.
void expect_walk(std::int64_t allowed, int wanted_at, std::int64_t steps) {
  std::atomic<std::uint32_t> demand = 0;
  const Listed tree{{}, {}, &demand, wanted_at};
  rivno::detail::AtomicSharedState shared;
  rivno::detail::TreeExecutor<Listed, int> executor(tree);
  executor.attach(0, 0, shared);
  FixedSteps counter(demand, allowed);
  const rivno::detail::Piece root = rivno::detail::ranked_piece(tree, shared, 0);
  rivno::detail::Opaque total;
  std::vector<rivno::detail::Piece> rest;
  executor.walk({&root, 1}, counter, total, rest);

  std::vector<int> visited;
  std::vector<int> stack{0};
  rivno::Children<int> out(stack);
  while (std::ssize(visited) < steps) {
    visited.push_back(stack.back());
    stack.pop_back();
    tree.children(visited.back(), out);
  }
  std::vector<int> left;
  left.reserve(left.size() + rest.size());
  for (const rivno::detail::Piece& piece : rest) left.push_back(piece.value.as<int>());
  std::ranges::reverse(left);
  EXPECT_EQ(total.as<std::vector<int>>(), visited);
  EXPECT_EQ(left, stack);
  EXPECT_EQ(counter.steps_left(), allowed - steps);
}

TEST(Search, AWalkMakesTheStepsThatItIsAllowedAndKeepsTheRest) {
  for (const std::int64_t steps : {1, 2, 3, 102, 103, 10'100, 10'101})
    expect_walk(steps, -1, steps);
  expect_walk(1'000'000, -1, 10'101);
}

TEST(Search, AWalkEndsWithTheStepDuringWhichWorkWasWanted) {
  expect_walk(1'000'000, 0, 1);
  expect_walk(1'000'000, 99, 103);
  expect_walk(1'000'000, 10'099, 4);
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
