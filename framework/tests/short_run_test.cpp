// A loop of short steps, which start from shares and end without gathering records.
#include "support.hpp"

namespace short_run_test {

using rivno::Interval;
using Index = std::int64_t;

constexpr Interval items{-500, 1548};
constexpr Index sum_of_items = (items.begin + items.end - 1) * Index(items.size()) / 2;

/// Sums the items, and calls `visit` with each.
Index step(rivno::Runtime& runtime, const std::function<void(Index)>& visit = [](Index) {}) {
  const auto item = [&](Index i) { return visit(i), i; };
  return runtime.reduce(items, Index{7}, item, {}, {.fingerprint = "step"}) - 7;
}

void warm_up(rivno::Runtime& runtime) {
  for (int round = 0; round < 4; ++round) EXPECT_EQ(step(runtime), sum_of_items);
}

TEST(ShortRun, KeepsTheOrderOfMergesThatNeedOne) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 3});
  const auto join = [](Interval left, Interval right) {
    return left.end == right.begin ? Interval{left.begin, right.end} : Interval{};
  };
  const auto one = [](Index i) { return Interval{i, i + 1}; };
  for (int round = 0; round < 10; ++round) {
    EXPECT_EQ(runtime.reduce(items, Interval{items.begin, items.begin}, one, join), items);
    EXPECT_EQ(runtime.run(support::Listing{}, items), support::numbers(items));
  }
}

TEST(ShortRun, HasARecordOfEveryRankAndWorker) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  warm_up(runtime);
  const rivno::RunRecord& run = runtime.last_run();
  EXPECT_EQ(std::ssize(run.per_rank), runtime.is_root() ? runtime.ranks() : 0);
  std::uint64_t done = 0;
  for (const rivno::RunRecord::Rank& rank : run.per_rank) {
    EXPECT_EQ(rank.threads, 2);
    EXPECT_THAT(rank.devices.at(0).workers, testing::SizeIs(2));
    EXPECT_EQ(rank.pieces > 0, rank.devices[0].items > 0);
    for (const rivno::TimeAccount& worker : rank.devices[0].workers)
      EXPECT_GE(worker.available_seconds(), 0.999 * run.seconds);
    done += rank.devices[0].items;
  }
  EXPECT_EQ(done, runtime.is_root() ? items.size() : 0);
}

TEST(ShortRun, ThatTurnsOutLongIsStillBalanced) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  const support::SharedCounter last_items;
  warm_up(runtime);
  // The first item's worker is held up until others have done nearly all of its share.
  const auto visit = [&](Index i) {
    if (i != items.begin) return last_items.add(1);
    const auto workers = Index{2} * runtime.ranks();
    EXPECT_TRUE(last_items.reaches(Index(items.size()) - Index(items.size()) / workers / 2));
  };
  EXPECT_EQ(step(runtime, visit), sum_of_items);
}

TEST(ShortRun, FailsOnEveryRankAndTheNextIsUnharmed) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  for (const Index bad : {items.begin, Index{33}, items.end - 1}) {
    warm_up(runtime);
    const auto visit = [bad](Index i) {
      if (i == bad) throw std::domain_error("too stiff");
    };
    support::expect_error([&] { step(runtime, visit); }, {"too stiff"});
  }
}

TEST(ShortRun, StillFindsARankWithOtherDataOrInAnotherRun) {
  if (support::world_ranks() == 1) GTEST_SKIP() << "it needs another rank";
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1});
  const bool is_last = runtime.rank() == runtime.ranks() - 1;
  const auto scaled = [&](Index factor, Interval range) {
    return runtime.reduce(range, Index{0}, [factor](Index i) { return factor * i; });
  };
  for (int round = 0; round < 4; ++round) EXPECT_EQ(scaled(2, items), 2 * sum_of_items);
  support::expect_error([&] { scaled(is_last ? 3 : 2, items); }, {"different data"});
  for (int round = 0; round < 4; ++round) EXPECT_EQ(scaled(2, items), 2 * sum_of_items);
  support::expect_error([&] { scaled(2, is_last ? Interval{0, 9} : items); }, {"different runs"});
}

}  // namespace short_run_test
