// Tree search through `child_count` and `child`.
#include "backends.hpp"
#include "long_runs/sittings.hpp"

namespace gpu_test {

struct Node {
  std::uint64_t label = 1;
  std::uint32_t depth = 0;
};

/// Below a root with `wide` children, a node has up to `most` children, down to `deepest`. With
/// `spine`, only first children have any.
struct Labels {
  [[nodiscard]] RIVNO_HOST_DEVICE std::uint32_t child_count(const Node& node) const {
    if (node.depth >= deepest) return 0;
    if (node.depth == 0) return wide;
    if (spine) return node.label % 2 == 1 ? most : 0;
    return static_cast<std::uint32_t>((node.label >> 40) % (most + 1));
  }

  [[nodiscard]] RIVNO_HOST_DEVICE Node child(const Node& node, std::uint32_t index) const {
    const std::uint64_t mixed =
        (node.label + index + (node.label >> 29)) * multipliers[node.depth % 2];
    return {(mixed & ~std::uint64_t{1}) | (index == 0 ? 1 : 0), node.depth + 1};
  }

  /// The sum changes if any node is lost or doubled.
  [[nodiscard]] RIVNO_HOST_DEVICE std::uint64_t value(const Node& node) const { return node.label; }

  std::uint32_t wide;
  std::uint32_t most;
  std::uint32_t deepest;
  bool spine = false;
  rivno::gpu::Table<std::uint64_t> multipliers{{0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9}};
};

std::uint64_t sum_serially(const Labels& tree) {
  std::uint64_t sum = 0;
  for (std::vector<Node> stack(1); !stack.empty();) {
    const Node node = stack.back();
    stack.pop_back();
    sum += tree.value(node);
    for (std::uint32_t i = 0; i < tree.child_count(node); ++i) stack.push_back(tree.child(node, i));
  }
  return sum;
}

TEST_P(Forms, ASearchVisitsEveryNodeOnce) {
  const std::uint32_t scale = on_gpu() ? 30 : 1;
  const std::vector<Labels> trees{{0, 0, 0},
                                  {1, 0, 1},
                                  {33, 100, 2},
                                  {3001 * scale, 0, 1},
                                  {100 * scale, 6, on_gpu() ? 9U : 4U},
                                  {1, 3, 1000 * scale, true}};
  std::vector<std::uint64_t> sums(trees.size());
  std::ranges::transform(trees, sums.begin(), sum_serially);
  for (const rivno::Balance balance : support::strategies) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = balance, .backend = GetParam()});
    for (std::size_t i = 0; i < trees.size(); ++i) {
      EXPECT_EQ(runtime.search(trees[i], Node{}), sums[i]) << "tree " << i;
    }
  }
}

TEST_P(Forms, ASearchResumesFromItsCheckpoint) {
  const Labels tree{on_gpu() ? 30'000U : 100U, 6, on_gpu() ? 16U : 13U};
  // The test above compares such sums with a serial loop's, which would take minutes here.
  const std::uint64_t sum =
      rivno::Runtime(MPI_COMM_WORLD, {.backend = GetParam()}).search(tree, Node{});
  const support::SharedPath path;
  const rivno::Options options{.backend = GetParam(), .checkpoint = path.name, .resume = true};
  const double limit = on_gpu() ? 0.3 : 0.01;
  EXPECT_THROW(rivno::Runtime(MPI_COMM_WORLD, options).search(tree, Node{}, {.time_limit = limit}),
               rivno::Stopped);
  EXPECT_EQ(rivno::Runtime(MPI_COMM_WORLD, options).search(tree, Node{}), sum);
}

/// The same tree, with nodes that are `Words` words larger.
template <std::size_t Words>
struct Padded {
  struct Large {
    Node node;
    std::array<std::uint64_t, Words> words{};
  };

  [[nodiscard]] RIVNO_HOST_DEVICE std::uint32_t child_count(const Large& large) const {
    return labels.child_count(large.node);
  }
  [[nodiscard]] RIVNO_HOST_DEVICE Large child(const Large& large, std::uint32_t index) const {
    return {labels.child(large.node, index), large.words};
  }
  [[nodiscard]] RIVNO_HOST_DEVICE std::uint64_t value(const Large& large) const {
    return large.node.label + large.words.back();
  }

  Labels labels;
};

// The first is the largest node with which warps dive.
TEST_P(Forms, ASearchOfLargerNodesVisitsEachOnce) {
  const Labels tree{on_gpu() ? 3000U : 100U, 6, on_gpu() ? 9U : 4U};
  const std::uint64_t sum = sum_serially(tree);
  rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = GetParam()});
  EXPECT_EQ(runtime.search(Padded<1>{tree}, Padded<1>::Large{}), sum);
  EXPECT_EQ(runtime.search(Padded<8>{tree}, Padded<8>::Large{}), sum);
}

TEST_P(Forms, TheCheckOfDevicesPassesARightTree) {
  if (!on_gpu()) return;
  const Labels tree{10, 4, 5};
  testing::internal::CaptureStderr();
  EXPECT_EQ(rivno::Runtime(MPI_COMM_WORLD, {.backend = GetParam(), .check = rivno::Check::devices})
                .search(tree, Node{}),
            sum_serially(tree));
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::HasSubstr(support::world_rank() == 0 ? "the CPU and the GPU agree" : ""));
}

/// A trunk node has 64 children, of which the first `forks` go on. The others pile up behind them.
struct Thicket {
  [[nodiscard]] RIVNO_HOST_DEVICE std::uint32_t child_count(const Node& node) const {
    if (node.depth == 0) return trunks;
    return node.label == 1 && node.depth < deepest ? 64 : 0;
  }
  [[nodiscard]] RIVNO_HOST_DEVICE Node child(const Node& node, std::uint32_t index) const {
    return {node.depth == 0 || index < forks ? 1U : 0U, node.depth + 1};
  }
  [[nodiscard]] RIVNO_HOST_DEVICE std::uint64_t value(const Node& /*node*/) const { return 1; }

  std::uint32_t trunks;
  std::uint32_t deepest;
  std::uint32_t forks = 1;
};

TEST_P(Forms, ASearchWithMoreOpenNodesThanItsFirstPoolIsStillRight) {
  const Thicket tree{on_gpu() ? 200'000U : 20U, on_gpu() ? 600U : 20U};
  rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = GetParam()});
  EXPECT_EQ(runtime.search(tree, Node{}),
            1 + tree.trunks * (1 + std::uint64_t{64} * (tree.deepest - 1)));
  if (GetParam() != rivno::Backend::cuda) return;
  support::expect_error([&] { runtime.search(Thicket{1, UINT32_MAX, 2}, Node{}); },
                        {"may be endless"});
  EXPECT_EQ(runtime.search(Thicket{1, 2}, Node{}), 66);
}

TEST_P(Forms, ASearchWithTooManyOpenNodesToSaveIsStillRight) {
  const Thicket tree{on_gpu() ? 200'000U : 20U, on_gpu() ? 600U : 20U};
  const support::SharedPath path;
  rivno::Runtime runtime(
      MPI_COMM_WORLD, {.backend = GetParam(), .checkpoint = path.name, .checkpoint_every = 0.01});
  EXPECT_EQ(runtime.search(tree, Node{}),
            1 + tree.trunks * (1 + std::uint64_t{64} * (tree.deepest - 1)));
}

}  // namespace gpu_test
