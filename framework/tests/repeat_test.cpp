// Runs that start from what earlier runs of the same task found.
#include "support.hpp"

namespace {

/// Lists its items. Those from 900 on are slow.
struct Recorded : support::Joins {
  mutable std::atomic<std::int64_t> first_item = -1;

  [[nodiscard]] std::vector<std::int64_t> compute(rivno::Interval piece) const {
    std::int64_t none = -1;
    first_item.compare_exchange_strong(none, piece.begin);
    if (piece.end > 900)
      support::nap(2e-3 * double(piece.end - std::max<std::int64_t>(piece.begin, 900)));
    return support::numbers(piece);
  }
};

/// The same root and type, but another split tree each time.
struct Restless : support::Listing {
  std::int64_t parts;

  [[nodiscard]] std::optional<std::pair<rivno::Interval, rivno::Interval>> split(
      rivno::Interval piece) const {
    const auto left = static_cast<std::int64_t>(piece.size()) / parts;
    if (left == 0) return std::nullopt;
    return {{{piece.begin, piece.begin + left}, {piece.begin + left, piece.end}}};
  }
};

TEST(Repeat, ALaterRunStartsWhereTheCostWas) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1});
  const rivno::Interval root{0, 1000};
  std::int64_t starts_in_the_cost = 0;
  // A rank that is held up misleads the next run, and one that starts late may be robbed first.
  for (int run = 0; run < 30 && starts_in_the_cost < runtime.ranks() / 2; ++run) {
    const Recorded task;
    EXPECT_EQ(runtime.run(task, root), support::numbers(root));
    starts_in_the_cost = support::world_sum(task.first_item >= 900);
  }
  EXPECT_GE(starts_in_the_cost, runtime.ranks() / 2);
}

TEST(Repeat, RanksThatWereInDifferentRunsStillForgetAlike) {
  if (support::world_ranks() != 2) GTEST_SKIP() << "two ranks show it";
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1});
  const support::Listing uneven{{}, 16};
  const rivno::Interval root{0, 20};
  runtime.run(uneven, root);
  support::expect_error([&] { runtime.run(uneven, rivno::Interval{0, 20 + runtime.rank()}); },
                        {"different runs"});
  // More kinds of run than are remembered.
  for (std::int64_t other = 1; other < 300; ++other) {
    runtime.run(uneven, rivno::Interval{-other, 0});
    EXPECT_EQ(runtime.run(uneven, root), support::numbers(root));
  }
}

TEST(Repeat, ATaskThatChangesStillGetsEveryItemOnce) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  for (const std::int64_t parts : {2, 3, 40, 2, 2000, 7, 2}) {
    const rivno::Interval root{0, 1000};
    EXPECT_EQ(runtime.run(Restless{{{}, 950}, parts}, root), support::numbers(root));
  }
}

}  // namespace
