// A checkpoint keeps all that was done, and writes little more than that.
#include <csignal>

#include "checkpoint/checkpointer.hpp"
#include "sittings.hpp"

namespace {

using rivno::Interval;
using rivno::Runtime;
using support::nap;
using support::numbers;
using support::world_sum;

class Keeping : public testing::Test {
 protected:
  support::SharedPath path_;
  rivno::Options options_{.threads = 2, .checkpoint = path_.name, .resume = true};
  /// It turns the witness off, so that a test can count what is computed.
  const rivno::RunOptions known_{.fingerprint = "known"};
};

TEST_F(Keeping, SavesTheRowsBehindASlowOne) {
  const support::SharedCounter done;
  std::atomic<std::int64_t> computed = 0;
  for (const bool first : {true, false}) {
    computed = 0;
    const auto row = [&](std::int64_t i) {
      if (first && i == 0) {
        // Rows come to rank 0 soon after they are done, and nothing says when they have.
        static_cast<void>(done.reaches(59));
        nap(1);
        throw std::runtime_error("the slow row");
      }
      return nap(1e-3), done.add(1), ++computed, i;
    };
    std::vector<std::int64_t> rows;
    const auto program = [&] {
      Runtime runtime(MPI_COMM_WORLD, options_);
      runtime.map(
          {0, 60}, row, [&](std::int64_t, std::int64_t value) { rows.push_back(value); }, known_);
    };
    first ? support::expect_error(program, {"the slow row"}) : program();
    EXPECT_EQ(rows, numbers({0, !first && support::world_rank() == 0 ? 60 : 0}));
  }
  EXPECT_EQ(world_sum(computed), 1);
}

TEST_F(Keeping, TriesFailedRowsAgainAndThenTheRunsAfterThem) {
  std::atomic<std::int64_t> computed = 0;
  for (const auto& [is_there, to_compute] :
       {std::pair{false, 9}, {false, 2}, {true, 2}, {true, 0}}) {
    computed = 0;
    const auto row = [&, is_there = is_there](std::int64_t i) {
      ++computed;
      return is_there || (i != 4 && i != 6) ? i : throw std::runtime_error("no late.dat");
    };
    Runtime runtime(MPI_COMM_WORLD, options_);
    const auto rows = runtime.try_transform({0, 9}, row, known_);
    const auto value = [&](std::int64_t i) { return rows[i].value.value_or(0); };
    EXPECT_EQ(runtime.reduce({0, 9}, std::int64_t{0}, value, {}, known_), is_there ? 36 : 26);
    EXPECT_EQ(world_sum(computed), to_compute);
  }
}

TEST_F(Keeping, GivesASinkThatThrewTheSameRowsAndTheSameError) {
  for (const bool first : {true, false}) {
    Runtime runtime(MPI_COMM_WORLD, options_);
    std::vector<std::int64_t> rows;
    const auto sink = [&](std::int64_t i, std::int64_t row) {
      if (first && i == 20) throw std::runtime_error("the disk is full");
      rows.push_back(row);
    };
    support::expect_error([&] { runtime.map({0, 99}, std::identity{}, sink); },
                          {"the disk is full"});
    EXPECT_EQ(rows, numbers({0, runtime.is_root() ? 20 : 0}));
    runtime.run(support::Listing{}, Interval{0, 3});
  }
}

// While it `waits`, only its first ten items end before the run is stopped.
struct Stalling {
  bool waits;
  std::atomic<std::int64_t>* computed;
  static int fingerprint() { return 0; }
  std::int64_t compute(Interval piece, rivno::Context& context) const {
    if (!waits || piece.end <= 10) return *computed += std::int64_t(piece.size()), piece.size();
    while (!context.stopping()) nap(1e-3);
    return 0;
  }
  static std::int64_t merge(std::int64_t left, std::int64_t right) { return left + right; }
};

TEST_F(Keeping, GoesOnWithARunThatItsOwnTimeLimitCutShort) {
  options_.grain = 1;
  std::atomic<std::int64_t> computed = 0;
  const auto launch = [&](bool waits, double limit, bool goes_on) {
    computed = 0;
    Runtime runtime(MPI_COMM_WORLD, options_);
    const auto found =
        runtime.run_partial(Stalling{waits, &computed}, Interval{0, 1000}, {.time_limit = limit});
    const Interval next{0, found.result.value_or(0)};
    if (goes_on) {
      EXPECT_EQ(runtime.run(support::Listing{}, next), numbers(next));
    }
    return next.end;
  };
  const std::int64_t first = launch(true, 0.3, true);
  EXPECT_LE(first, 10);
  // The program went on from that result, so only a longer limit changes it.
  EXPECT_EQ(launch(false, 0.3, true), first);
  EXPECT_EQ(launch(false, 600, true), 1000);
  EXPECT_LT(world_sum(computed), 1000);

  path_.write("");
  launch(true, 0.3, false);
  for (int i = 0; i < 100 && launch(false, 0.3, false) < 1000;) ++i;
  EXPECT_EQ(launch(true, 0.3, false), 1000);
}

std::int64_t bytes_written() {
  std::ifstream counters("/proc/self/io");
  std::int64_t bytes = 0;
  for (std::string name; counters >> name >> bytes && name != "wchar:";) {
  }
  return bytes;
}

TEST_F(Keeping, WritesEachRowOnceAndIgnoresASaveThatWasCutShort) {
  constexpr std::int64_t rows = 300;
  constexpr std::int64_t row_bytes = 20'000;
  options_.checkpoint_every = 1e-3;
  std::atomic<std::int64_t> computed = 0;
  const auto launch = [&] {
    computed = 0;
    std::int64_t bytes = 0;
    Runtime(MPI_COMM_WORLD, options_)
        .map(
            {0, rows},
            [&](std::int64_t) { return ++computed, nap(2e-3), std::string(row_bytes, 'x'); },
            [&](std::int64_t, const std::string& row) { bytes += std::ssize(row); }, known_);
    EXPECT_EQ(world_sum(bytes), rows * row_bytes);
    return world_sum(computed);
  };
  const std::int64_t before = bytes_written();
  EXPECT_EQ(launch(), rows);
  EXPECT_LT(bytes_written() - before, rows * row_bytes * 3 / 2);

  path_.write(path_.read() + "\4 half of a record");
  EXPECT_EQ(launch(), 0);
}

TEST(Schedule, FollowsTheJobsAgeAndTheCostOfSaving) {
  using rivno::detail::seconds_between_checkpoints;
  EXPECT_EQ(seconds_between_checkpoints({}, 0, 0), 1);
  EXPECT_EQ(seconds_between_checkpoints({}, 100, 0), 5);
  EXPECT_EQ(seconds_between_checkpoints({}, 1e6, 0), 300);
  EXPECT_EQ(seconds_between_checkpoints({}, 100, 0.25), 25);
  EXPECT_EQ(seconds_between_checkpoints({.checkpoint_every = 7}, 1e6, 1), 7);
}

}  // namespace
