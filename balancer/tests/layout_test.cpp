// Uneven blocks, and who drives which GPU.
#include "balancer/partition/layout.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "balancer/core/random.hpp"
#include "balancer/partition/presplit.hpp"
#include "balancer/policy/gpu_owners.hpp"
#include "model_problem.hpp"

namespace rivno::detail {
namespace {

TEST(Layout, BlocksHoldEveryItemOnceAndInOrder) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const ModelProblem problem{static_cast<ModelProblem::Cuts>(seed % 3), true, MergeMode::ordered};
    std::vector<double> capacities(1 + random.below(9));
    for (double& capacity : capacities) capacity = random.below(3) * std::exp2(random.below(12));
    capacities[random.below(int(capacities.size()))] += 1;
    const Layout layout = layout_by_capacity(capacities);
    const std::uint64_t items = 1 + random.below(seed % 2 == 0 ? 5 : 5000);
    std::uint64_t next = 0;
    for (std::size_t rank = 0; rank < capacities.size(); ++rank) {
      for (const Piece& piece :
           pieces_in_block(problem, problem.piece({0, items}), {layout[rank], layout[rank + 1]})) {
        ASSERT_GT(capacities[rank], 0) << "seed " << seed;
        ASSERT_EQ(std::exchange(next, piece.value.as<Items>().end), piece.value.as<Items>().begin)
            << "seed " << seed;
      }
    }
    ASSERT_EQ(next, items) << "seed " << seed;
  }
}

TEST(Layout, OfManyRanksHasABoundedSizeAndStillEvensThemOut) {
  constexpr int ranks = 100'000;
  const auto seconds_before = [](double place) { return ranks * place * place; };
  CostSamples samples;
  for (int rank = 0; rank < ranks; ++rank) {
    const Extent own{double(rank) / ranks, double(rank + 1) / ranks};
    samples.add({{{own, seconds_before(own.to) - seconds_before(own.from)}}});
    ASSERT_LE(samples.costs.size(), 8192);
  }
  const Layout layout = improved_layout({}, samples.costs, std::vector<double>(ranks, 1));
  ASSERT_EQ(layout.size(), 1025);
  double reached = 0;
  int overloaded = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    const Extent block = block_of(layout, rank, ranks);
    ASSERT_EQ(std::exchange(reached, block.to), block.from);
    ASSERT_LE(block.from, block.to);
    overloaded += int(seconds_before(block.to) - seconds_before(block.from) > 1.1);
  }
  EXPECT_EQ(reached, 1);
  EXPECT_LT(overloaded, ranks / 100);
}

// What four ranks with even blocks would log, where the cost before x is x to that power.
std::vector<Cost> logged_costs(double power) {
  const ModelProblem problem{ModelProblem::Cuts::halves, true, MergeMode::ordered};
  std::vector<CostLog> logs(4, CostLog(4));
  for (const Piece& piece : presplit(problem, problem.piece({0, 1024}), {.pieces = 1024}, 1)) {
    const auto [from, to] = Extent::of(piece.path);
    logs[std::size_t(4 * from)].add(piece.path, std::pow(to, power) - std::pow(from, power));
  }
  CostSamples cost_samples;
  for (CostLog& log : logs) cost_samples.add({log.take()});
  EXPECT_LT(cost_samples.costs.size(), 4 * 20);
  return cost_samples.costs;
}

TEST(Layout, EvensOutTheLastRunsCostsAndThenStays) {
  const std::vector<double> capacities{1, 1, 1, 2};
  const Layout layout = improved_layout({}, logged_costs(4), capacities);
  ASSERT_EQ(layout.size(), 5);
  for (int rank = 0; rank < 4; ++rank) {
    EXPECT_NEAR(std::pow(layout[rank + 1], 4) - std::pow(layout[rank], 4), capacities[rank] / 5,
                0.01);
  }
  EXPECT_EQ(improved_layout(layout, logged_costs(4.01), capacities), layout);
  EXPECT_THAT(improved_layout({}, logged_costs(1), std::vector<double>(4, 1)), testing::IsEmpty());
}

std::vector<std::vector<int>> drivers(const std::vector<GpuIdentities>& seen) {
  std::vector<std::vector<int>> all(seen.size());
  for (int rank = 0; rank < std::ssize(seen); ++rank) all[rank] = gpus_driven_by(seen, rank);
  return all;
}

TEST(GpuOwners, EachGpuHasOneDriverWhateverItsNumberOnEachRank) {
  using Numbers = std::vector<std::vector<int>>;
  EXPECT_EQ(drivers({{"a"}, {"a"}, {"a"}}), (Numbers{{0}, {}, {}}));
  EXPECT_EQ(drivers({{"a", "b", "c"}}), (Numbers{{0, 1, 2}}));
  EXPECT_EQ(drivers({{"a", "b", "c", "d"}, {"a", "b", "c", "d"}}), (Numbers{{0, 2}, {1, 3}}));
  // As under CUDA_VISIBLE_DEVICES: each rank's GPU 0 is another one, or one is hidden.
  EXPECT_EQ(drivers({{"b"}, {"a"}, {}}), (Numbers{{0}, {0}, {}}));
  EXPECT_EQ(drivers({{"a", "b"}, {"b", "a"}}), (Numbers{{0}, {0}}));
  EXPECT_EQ(drivers({{"a", "b"}, {"a"}}), (Numbers{{1}, {0}}));
  // Two hosts.
  EXPECT_EQ(drivers({{"a"}, {"a"}, {"b"}, {"b"}}), (Numbers{{0}, {}, {0}, {}}));
}

}  // namespace
}  // namespace rivno::detail
