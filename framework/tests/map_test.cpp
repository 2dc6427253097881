// `map` and `from_root`: the two ways between rank 0 and the rest.
#include "support.hpp"

namespace {

using support::expect_error;

TEST(Map, SinksEveryRowInOrderOnRank0sCallingThread) {
  for (const rivno::Balance balance : support::strategies) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = balance, .threads = 2});
    for (const std::int64_t items : {0, 1, 3, 3000}) {
      const auto caller = std::this_thread::get_id();
      std::vector<std::int64_t> seen;
      const auto text = [](std::int64_t i) {
        if (i % 500 == 0) support::nap(2e-3);
        return std::to_string(i);
      };
      runtime.map({-5, items - 5}, text, [&](std::int64_t i, const std::string& row) {
        EXPECT_TRUE(row == std::to_string(i) && std::this_thread::get_id() == caller);
        seen.push_back(i);
      });
      EXPECT_EQ(seen, support::numbers({-5, runtime.is_root() ? items - 5 : -5}));
    }
  }
}

TEST(Map, ComputesOnlyABufferAheadOfTheSink) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1});
  const support::SharedCounter computed;
  std::int64_t furthest_ahead = 0;
  const auto row = [&](std::int64_t) {
    computed.add(1);
    return std::string(1 << 20, 'x');
  };
  runtime.map({0, 150}, row, [&](std::int64_t i, const std::string& /*text*/) {
    if (i == 0) support::nap(0.2);
    furthest_ahead = std::max(furthest_ahead, computed.get() - i);
  });
  // 32 MiB of rows, or four a worker.
  EXPECT_LE(furthest_ahead, std::max(32, 4 * runtime.ranks()));
}

TEST(Map, SinksRowsWhileLaterOnesAreStillToCome) {
  rivno::Runtime runtime(MPI_COMM_SELF, {.threads = 1});
  std::atomic<int> sunk = 0;
  std::atomic<int> slow_rows = 0;
  // Quick rows earn long ranges. Then rows are slow until the sink has seen the first of those.
  const auto row = [&](std::int64_t i) {
    if (i >= 100'000 && sunk <= 100'000) {
      ++slow_rows;
      support::nap(2e-3);
    }
    return i;
  };
  runtime.map({0, 200'000}, row, [&](std::int64_t, std::int64_t) { ++sunk; });
  EXPECT_LT(slow_rows, 500);
}

bool is_odd_or_throws(std::int64_t i) {
  if (i % 10 == 7) throw std::domain_error("no " + std::to_string(i));
  return i % 2 == 1;
}

TEST(Map, ReportsThrowingItemsToASinkThatTakesOutcomes) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  int rows = 0;
  runtime.map({0, 200}, is_odd_or_throws, [&](std::int64_t i, const rivno::Outcome<bool>& outcome) {
    EXPECT_EQ(i, rows++);
    EXPECT_EQ(outcome.value, i % 10 == 7 ? std::nullopt : std::optional(i % 2 == 1));
    EXPECT_EQ(outcome.error, i % 10 == 7 ? "no " + std::to_string(i) : "");
  });
  EXPECT_EQ(rows, runtime.is_root() ? 200 : 0);
}

TEST(Map, OtherwiseFailsOnEveryRankAsItDoesWhenTheSinkThrows) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  expect_error([&] { runtime.map({0, 10}, is_odd_or_throws, [](std::int64_t, bool) {}); },
               {"map threw", "at item 7: no 7"});
  const auto full_at_last = [](std::int64_t i, bool) {
    if (i == 5) throw std::runtime_error("disk full");
  };
  expect_error([&] { runtime.map({0, 6}, is_odd_or_throws, full_at_last); },
               {"the sink threw on rank 0 at item 5: disk full"});
}

TEST(FromRoot, RunsOnRank0AloneAndSharesItsValueOrItsException) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  int calls = 0;
  const auto read = [&] { return support::numbers({0, 100'000 + calls++}); };
  EXPECT_EQ(runtime.from_root(read), support::numbers({0, 100'000}));
  expect_error(
      [&] { runtime.from_root([]() -> int { throw std::runtime_error("no such file"); }); },
      {"from_root threw on rank 0: no such file"});
  runtime.from_root([&] { ++calls; });
  EXPECT_EQ(calls, runtime.is_root() ? 2 : 0);
}

}  // namespace
