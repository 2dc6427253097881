// Pre-split, distribution, the table of combinations, and what lenders give.
#include <gmock/gmock.h>

#include "balancer/partition/distribution.hpp"
#include "balancer/partition/presplit.hpp"
#include "balancer/policy/lending.hpp"
#include "balancer/policy/speed.hpp"
#include "model_problem.hpp"

namespace rivno::detail {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

class Stages : public testing::Test {
 protected:
  std::vector<Piece> cut(std::uint64_t items, Presplit rule, int pieces, int ranks) {
    return presplit(problem, problem.piece({0, items}),
                    {Balance::all, rule, Distribute::block, pieces}, ranks);
  }

  WorkStack stack_of(std::vector<Piece> pieces) {
    WorkStack stack(problem, {problem.mode, 0, 1, 0});
    stack.add(own_assignment(std::move(pieces), 0, 1).work);
    return stack;
  }

  static std::vector<std::uint64_t> sizes(const std::vector<Piece>& pieces) {
    std::vector<std::uint64_t> list(pieces.size());
    std::ranges::transform(pieces, list.begin(), &Piece::size);
    return list;
  }

  static std::uint64_t items_of(const Loan& loan) {
    std::uint64_t items = 0;
    for (const WorkRange& range : loan) {
      for (const Piece& piece : range.pieces) items += piece.size;
    }
    return items;
  }

  ModelProblem problem{ModelProblem::Cuts::halves, true, MergeMode::ordered};
};

TEST_F(Stages, EqualPresplitStopsAtTheFirstDepthWithEnoughPieces) {
  const auto pieces = cut(64, Presplit::equal, 2, 3);
  EXPECT_THAT(sizes(pieces), ElementsAre(8, 8, 8, 8, 8, 8, 8, 8));
  EXPECT_EQ(pieces[3].path.text(), "LRR");
  EXPECT_THAT(sizes(cut(3, Presplit::equal, 8, 8)), ElementsAre(1, 1, 1));
}

TEST_F(Stages, ATreeIsCutOnlyFarEnoughForThievesToSpreadIt) {
  const auto pieces = [](bool sized, Plan plan) {
    const ModelProblem own(ModelProblem::Cuts::halves, sized, MergeMode::ordered);
    return presplit(own, own.piece({0, 4096}), plan, 1024).size();
  };
  EXPECT_EQ(pieces(true, {Balance::all}), 1024);
  EXPECT_EQ(pieces(false, {Balance::all}), 32);
  EXPECT_EQ(pieces(false, {.balance = Balance::all, .pieces = 1}), 1024);
  EXPECT_EQ(pieces(false, {Balance::none}), 4096);
}

TEST_F(Stages, MixedPresplitGivesLargePiecesFirst) {
  EXPECT_THAT(sizes(cut(64, Presplit::mixed, 4, 2)), ElementsAre(16, 16, 8, 8, 4, 4, 4, 4));
}

TEST_F(Stages, EachDistributionDealsByItsRule) {
  const auto equal = cut(64, Presplit::equal, 4, 2);
  const std::vector<double> capacities{1, 3};
  EXPECT_THAT(assign(equal, Distribute::block, capacities), ElementsAre(0, 0, 0, 0, 1, 1, 1, 1));
  EXPECT_THAT(assign(equal, Distribute::cyclic, capacities), ElementsAre(0, 1, 0, 1, 0, 1, 0, 1));
  const auto weighted = assign(equal, Distribute::weighted, capacities);
  EXPECT_EQ(weighted.front(), 1);
  EXPECT_EQ(std::ranges::count(weighted, 1), 6);
  // Blocks are even in items, not in pieces.
  EXPECT_THAT(assign(cut(64, Presplit::mixed, 4, 2), Distribute::block, capacities),
              ElementsAre(0, 0, 1, 1, 1, 1, 1, 1));
}

TEST_F(Stages, SenselessCombinationsAreRefusedWithTheReason) {
  EXPECT_THAT(objection({Balance::single, Presplit::equal, Distribute::cyclic}),
              Optional(HasSubstr("one piece")));
  EXPECT_THAT(objection({Balance::none, Presplit::mixed, Distribute::block}),
              Optional(HasSubstr("even out nothing")));
  EXPECT_THAT(objection({Balance::single_split, Presplit::equal, Distribute::block, 1}),
              Optional(HasSubstr("nothing left")));
  EXPECT_THAT(objection({Balance::all, Presplit::mixed, Distribute::block, 1}),
              Optional(HasSubstr("smaller pieces")));
  EXPECT_EQ(objection({Balance::single_split, Presplit::equal, Distribute::block}), std::nullopt);
}

TEST_F(Stages, AThiefGetsAboutHalfOfTheItemsFromTheRight) {
  for (std::uint64_t items = 16; items < 300; ++items) {
    WorkStack stack = stack_of(cut(items, Presplit::equal, 1, 1));
    const Loan loan = stack.take_share(0.5, Reach::remote);
    EXPECT_NEAR(double(items_of(loan)), double(items) / 2, double(items) / 8);
    ASSERT_EQ(loan.size(), 1);
    EXPECT_EQ(loan[0].pieces.front().value.as<Items>().end, items);
  }
}

TEST_F(Stages, ALoanFollowsTheSpeedsWhereThereIsAGpu) {
  const Speed thread{1, 1e6, false};
  EXPECT_EQ(loan_share(thread, {1, 9e6, false}), 0.5);
  EXPECT_DOUBLE_EQ(loan_share({499, 0, true}, thread), 0.998);
  for (const double gpu_rate : {1e3, 1e5, 3e6, 1e9}) {
    const double share = loan_share({499, gpu_rate, true}, thread);
    WorkStack stack = stack_of(cut(1'000'000, Presplit::equal, 1, 1));
    const auto lent = double(items_of(stack.take_share(share, Reach::remote)));
    EXPECT_NEAR(lent / gpu_rate / (double(stack.items()) / 1e6), 1, 0.5);
  }
}

TEST_F(Stages, AThiefGetsEverySecondPieceOfATree) {
  const ModelProblem tree(ModelProblem::Cuts::halves, false, MergeMode::ordered);
  WorkStack stack(tree, {tree.mode, 0, 1, 0});
  stack.add(own_assignment(presplit(tree, tree.piece({0, 8}), {.pieces = 8}, 1), 0, 1).work);
  std::vector<std::uint64_t> begins;
  for (const WorkRange& range : stack.take_share(0.5, Reach::remote)) {
    for (const Piece& piece : range.pieces) begins.push_back(piece.value.as<Items>().begin);
  }
  EXPECT_THAT(begins, ElementsAre(7, 5, 3, 1));
}

TEST_F(Stages, AnIdleOwnerKeepsItsLastPieceAndABusyOneGivesIt) {
  WorkStack stack = stack_of(cut(1, Presplit::equal, 1, 1));
  EXPECT_TRUE(stack.take_share(0.5, Reach::remote).empty());
  EXPECT_EQ(items_of(stack.take_share(0.5, Reach::remote, true)), 1);
}

TEST_F(Stages, SingleHandsOutWholePiecesAndSingleSplitEverSmallerOnes) {
  const auto loans = [&](Balance balance) {
    WorkStack reserve = stack_of(cut(4096, Presplit::equal, 4, 1));
    std::vector<std::uint64_t> list;
    while (reserve.pieces() > 0) list.push_back(items_of(hand_out(reserve, problem, balance, 2)));
    return list;
  };
  EXPECT_THAT(loans(Balance::single), Each(1024));
  const auto shrinking = loans(Balance::single_split);
  EXPECT_EQ(shrinking.front(), 4096 / 8);
  EXPECT_EQ(shrinking.back(), 1);
  EXPECT_LT(shrinking.size(), 120);
}

TEST_F(Stages, ALoanMustSaveMoreThanItCosts) {
  EXPECT_TRUE(worth_lending(1000, 1e-6, 16));
  EXPECT_FALSE(worth_lending(10, 1e-6, 0));
  EXPECT_FALSE(worth_lending(1'000'000, 1e-6, 1 << 20));
}

TEST_F(Stages, AStreamStopsWhenItsBufferIsFullyReserved) {
  EXPECT_GE(next_of_stream({0, 0, 0, 0}, 4, 4), 1);
  EXPECT_GT(next_of_stream({5000, 4500, 1000, 1}, 4, 4), 0);
  EXPECT_EQ(next_of_stream({5500, 4500, 1000, 1}, 4, 4), 0);
}

TEST(SplitPaths, AreExactNearTheRootAndStillDistinctFarBelow) {
  EXPECT_EQ(SplitPath{}.text(), "root");
  SplitPath one = SplitPath{}.left();
  SplitPath other = SplitPath{}.right();
  for (int depth = 1; depth < 200'000; ++depth) {
    one = one.left();
    other = other.left();
  }
  EXPECT_NE(one, other);
  EXPECT_THAT(other.text(), testing::StartsWith("200000#"));
}

}  // namespace
}  // namespace rivno::detail
