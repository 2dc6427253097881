// The shared bound, and priorities.
#include "knapsack.hpp"

namespace {

using support::Knapsack;
using support::Packing;

TEST(Bound, LeadsToTheOptimumInBothDirectionsUnderEveryStrategy) {
  for (const rivno::Balance balance : support::strategies) {
    rivno::Runtime runtime(
        MPI_COMM_WORLD,
        {.balance = balance, .threads = 2, .reproducible = balance == rivno::Balance::all});
    for (const rivno::Goal goal : {rivno::Goal::maximum, rivno::Goal::minimum}) {
      const Knapsack sack{{}, 14, goal};
      const auto found = runtime.search_partial(sack, Packing{});
      EXPECT_EQ(found.result.value_or(Packing{}).worth, sack.optimum());
      EXPECT_EQ(found.bound, double(sack.sign() * sack.optimum()));
      EXPECT_EQ(found.stop, rivno::Stop::none);
      EXPECT_EQ(found.open_bound, std::nullopt);
    }
  }
}

// The last item improves the bound once every rank is inside a piece, and each waits to see it.
struct Listeners {
  const support::SharedCounter& inside;

  static rivno::Bound bound() { return {100, rivno::Goal::minimum}; }
  int compute(rivno::Interval piece, rivno::Context& context) const {
    EXPECT_FALSE(context.improve(100));
    EXPECT_EQ(context.bound(), 100);
    inside.add(1);
    EXPECT_TRUE(inside.reaches(support::world_ranks()));
    if (piece.end == support::world_ranks()) {
      EXPECT_TRUE(context.improve(7.5));
    }
    for (int i = 0; i < 60'000 && context.bound() != 7.5; ++i) support::nap(1e-3);
    return context.bound() == 7.5 ? 1 : 0;
  }
  static int merge(int left, int right) { return left + right; }
};

TEST(Bound, ReachesRanksThatAreInsideALongPiece) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = rivno::Balance::none, .threads = 1});
  const support::SharedCounter inside;
  EXPECT_EQ(runtime.run(Listeners{inside}, rivno::Interval{0, runtime.ranks()}), runtime.ranks());
}

struct Unbounded {
  static int compute(rivno::Interval /*piece*/, rivno::Context& context) {
    return int(context.improve((std::int64_t{1} << 53) + 1));
  }
  static int merge(int left, int /*right*/) { return left; }
};
struct TooLarge : Unbounded {
  static rivno::Bound bound() { return {}; }
};

TEST(Bound, MustBeDeclaredAndExact) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const rivno::Interval some{0, 3};
  support::expect_error([&] { runtime.run(Unbounded{}, some); }, {"bound() const"});
  support::expect_error([&] { runtime.run(TooLarge{}, some); }, {"2^53"});
}

// Later items are more promising. The first leaf that is computed stops the run.
struct Promising : support::Commutes {
  static double priority(rivno::Interval piece) { return double(piece.end - 1); }
  static std::int64_t compute(rivno::Interval piece, rivno::Context& context) {
    context.stop();
    return piece.begin;
  }
  static std::int64_t merge(std::int64_t left, std::int64_t right) { return std::min(left, right); }
};

struct PromisingTree : support::Commutes {
  static double priority(rivno::Interval node) { return Promising::priority(node); }
  static void children(rivno::Interval node, rivno::Children<rivno::Interval>& out) {
    if (node.size() < 3) return;
    const std::int64_t third = (node.end - node.begin) / 3;
    for (const std::int64_t part : {1, 2, 0}) {
      out.push({node.begin + part * third, node.begin + (part + 1) * third});
    }
  }
  static std::int64_t value(rivno::Interval node, rivno::Context& context) {
    return node.size() == 1 ? Promising::compute(node, context) : INT64_MAX;
  }
  static std::int64_t merge(std::int64_t left, std::int64_t right) { return std::min(left, right); }
};

TEST(Priority, TakesTheMostPromisingPieceFirst) {
  rivno::Runtime alone(MPI_COMM_SELF, {.threads = 1});
  const rivno::Interval all{0, 6561};
  EXPECT_EQ(alone.run_partial(Promising{}, all).result, 6560);
  EXPECT_EQ(alone.search_partial(PromisingTree{}, all).result, 6560);
}

TEST(Priority, BoundsWhatATimeLimitLeavesOpen) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  const Knapsack sack{{}, 60, rivno::Goal::maximum, 1e-4};
  const auto found = runtime.search_partial(sack, Packing{}, {.time_limit = 0.05});
  EXPECT_EQ(found.stop, rivno::Stop::time_limit);
  EXPECT_EQ(found.bound, double(found.result.value_or(Packing{}).worth));
  EXPECT_GE(found.open_bound, double(sack.optimum()));
  EXPECT_LE(found.open_bound, sack.priority({}));
}

}  // namespace
