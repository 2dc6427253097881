// The usual start, in which a rank splits only along its own block's edges.
#include "balancer/partition/own_block.hpp"

#include <gmock/gmock.h>

#include <ranges>

#include "balancer/partition/presplit.hpp"
#include "model_problem.hpp"

namespace rivno::detail {
namespace {

std::vector<Items> own_items(const Problem& problem, std::uint64_t items, int rank, int ranks) {
  const Assignment assignment =
      assign_block(problem, {Opaque::of(Items{0, items}), {}, items}, {rank, ranks, ranks, rank});
  std::vector<Items> all;
  for (const WorkRange& range : assignment.work) {
    for (const Piece& piece : std::views::reverse(range.pieces))
      all.push_back(piece.value.as<Items>());
  }
  return all;
}

/// Takes one item off the left, or halves, and counts how often it is asked.
class Counted final : public Problem {
 public:
  explicit Counted(bool peels) : Problem({.sized = true}), peels_(peels) {}

  mutable std::uint64_t splits = 0;

 private:
  void divide(const Piece& whole, std::vector<Piece>& parts) const override {
    ++splits;
    if (whole.size < 2) return;
    const auto [begin, end] = whole.value.as<Items>();
    const std::uint64_t middle = begin + (peels_ ? 1 : whole.size / 2);
    parts.push_back({Opaque::of(Items{begin, middle}), {}, middle - begin});
    parts.push_back({Opaque::of(Items{middle, end}), {}, end - middle});
  }
  [[nodiscard]] Opaque combine(Opaque left, Opaque /*right*/) const override { return left; }

  bool peels_;
};

TEST(OwnBlock, RanksHoldEveryItemOnceInOrderAndEvenly) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    const auto cuts = static_cast<ModelProblem::Cuts>(seed % 4);
    const ModelProblem problem{cuts, true,
                               seed % 3 == 0 ? MergeMode::reproducible : MergeMode::ordered};
    const int ranks = 1 + random.below(40);
    const std::uint64_t items = random.next() >> (1 + random.below(63));
    std::uint64_t next = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      for (const Items own : own_items(problem, items, rank, ranks))
        ASSERT_EQ(std::exchange(next, own.end), own.begin);
      if (cuts != ModelProblem::Cuts::comb && items > 100'000) {
        ASSERT_NEAR(double(next) / double(items) * ranks, rank + 1, 0.02);
      }
    }
    ASSERT_EQ(next, items);
  }
}

TEST(OwnBlock, OneOf100000RanksMakesAFewDozenSplits) {
  for (const int rank : {0, 31'415, 99'999}) {
    const Counted problem(false);
    EXPECT_THAT(own_items(problem, 1'000'000'000, rank, 100'000).size(),
                testing::AllOf(testing::Ge(1), testing::Le(12)));
    EXPECT_LE(problem.splits, 50);
  }
}

TEST(OwnBlock, ASplitThatPeelsOffOneItemCostsLittleInAnyPresplit) {
  const Counted problem(true);
  constexpr std::uint64_t items = 1'000'000'000;
  own_items(problem, items, 999, 1000);
  EXPECT_LE(std::exchange(problem.splits, 0), 256);
  // It would take minutes if each level went through the leaves of those before it.
  const auto pieces = presplit(problem, {Opaque::of(Items{0, items}), {}, items},
                               {.distribute = Distribute::cyclic, .pieces = 200}, 1000);
  EXPECT_EQ(pieces.size(), 200'000);
  EXPECT_LE(problem.splits, 2 * pieces.size());
}

}  // namespace
}  // namespace rivno::detail
