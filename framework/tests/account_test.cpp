// Where a run's time is booked. Sleeps set lower bounds, which hold under any load.
#include <sched.h>

#include <filesystem>

#include "base/cpu_time.hpp"
#include "support.hpp"

namespace {

using rivno::TimeAccount;

struct SlowEverywhere {
  static constexpr double seconds = 2e-3;

  static int compute(rivno::Interval piece) {
    support::nap(seconds * double(piece.size()));
    return 1;
  }
  static int merge(int left, int right) {
    support::nap(seconds);
    return left + right;
  }
  static auto split(rivno::Interval piece) {
    support::nap(seconds);
    return piece.split();
  }
};

// No part may be negative or counted twice, and all workers must have had the same time.
void expect_sound_account(const rivno::RunRecord& run) {
  const TimeAccount all = run.account();
  int workers = 0;
  double busy_seconds = 0;
  for (const auto& rank : run.per_rank) {
    workers += rank.threads;
    busy_seconds += rank.busy_seconds;
  }
  for (const auto& rank : run.per_rank) {
    EXPECT_EQ(rank.devices.front().workers.size(), rank.threads);
    for (const TimeAccount& own : rank.devices.front().workers) {
      EXPECT_NEAR(own.available_seconds(), all.available_seconds() / workers, 1e-6);
      EXPECT_GE(std::min({own.idle_seconds, own.overhead_seconds, own.outside_seconds}), -1e-9);
    }
  }
  EXPECT_GE(all.available_seconds(), workers * run.seconds - 1e-6);
  EXPECT_NEAR(all.useful_seconds(), busy_seconds, 0.02 * busy_seconds);
}

TEST(Account, BooksEachOperatorByItself) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2, .grain = 1});
  const int items = 32 * runtime.ranks();
  EXPECT_EQ(runtime.run(SlowEverywhere{}, rivno::Interval{0, items}), items);
  if (!runtime.is_root()) return;
  const TimeAccount account = runtime.last_run().account();
  expect_sound_account(runtime.last_run());
  EXPECT_GE(account.compute_seconds, items * SlowEverywhere::seconds);
  // The pre-split and the splits for thieves are not a worker's own.
  EXPECT_GE(account.split_seconds, items / 4.0 * SlowEverywhere::seconds);
  EXPECT_GE(account.merge_seconds, (items - 1) * SlowEverywhere::seconds);
}

TEST(Account, WorkersWithNothingToDoAreIdle) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  // A worker whose thread has not started yet is not idle, so each must first show itself.
  const support::SharedCounter started;
  const std::int64_t workers = 2 * runtime.ranks();
  const auto body = [&](std::int64_t item) {
    started.add(1);
    EXPECT_TRUE(started.reaches(workers));
    if (item == 0) support::nap(0.3);
  };
  runtime.parallel_for({0, workers}, body, {.external_effects = true});
  if (!runtime.is_root()) return;
  const TimeAccount account = runtime.last_run().account();
  expect_sound_account(runtime.last_run());
  EXPECT_GE(account.idle_seconds, 0.1 * (2 * runtime.ranks() - 1));
  // A sleep is not foreign load.
  EXPECT_LT(account.foreign_seconds, account.available_seconds() - account.idle_seconds - 0.29);
}

TEST(Account, ALateRankIsOutsideTheRun) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = rivno::Balance::none, .threads = 1});
  // Only rank 0's run is sure to last until the late rank's has ended.
  const support::SharedCounter begun;
  if (runtime.rank() == 1) {
    EXPECT_TRUE(begun.reaches(1));
    support::nap(0.1);
  }
  const auto body = [&](std::int64_t) {
    if (runtime.is_root()) begun.add(1);
  };
  runtime.parallel_for({0, 64}, body, {.external_effects = true});
  if (!runtime.is_root() || runtime.ranks() == 1) return;
  expect_sound_account(runtime.last_run());
  EXPECT_GE(runtime.last_run().per_rank[1].devices.front().workers.front().outside_seconds, 0.09);
}

TEST(Account, LeavesOutTheTimeOfACheck) {
  if (support::world_ranks() > 1) return;
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1, .check = rivno::Check::laws});
  runtime.run(support::Listing{{}, 0}, rivno::Interval{0, 8});
  const rivno::RunRecord& run = runtime.last_run();
  EXPECT_NEAR(run.account().available_seconds(), run.seconds, 1e-6);
}

TEST(Account, SubmittedTasksShareOne) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  for (int task = 0; task < 12; ++task) {
    runtime.submit(support::Listing{{}, 0}, rivno::Interval{0, 50}, {.name = task < 3 ? "a" : "b"});
  }
  runtime.wait();
  if (!runtime.is_root()) return;
  expect_sound_account(runtime.last_run());
  EXPECT_GE(runtime.last_run().account().compute_seconds, 12 * 50 * 1e-4);
}

TEST(Account, ARivalOnTheWorkersCoreIsForeignLoad) {
  if (support::world_ranks() > 1 || !std::filesystem::exists("/proc/thread-self/schedstat")) return;
  rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = rivno::Backend::serial});
  cpu_set_t all;
  cpu_set_t one{};
  sched_getaffinity(0, sizeof all, &all);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  constexpr double item_seconds = 0.01;
  constexpr int items = 20;
  {
    const std::jthread rival([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
      }
    });
    runtime.parallel_for(
        {0, items},
        [&](std::int64_t) {
          for (const double until = rivno::detail::thread_cpu_seconds() + item_seconds;
               rivno::detail::thread_cpu_seconds() < until;) {
          }
        },
        {.external_effects = true});
  }
  sched_setaffinity(0, sizeof all, &all);
  const rivno::RunRecord& run = runtime.last_run();
  EXPECT_GT(run.account().foreign_seconds, 0.5 * items * item_seconds);
  EXPECT_GT(run.quiet_seconds(), 0.85 * items * item_seconds);
  EXPECT_LT(run.quiet_seconds(), run.seconds - 0.5 * items * item_seconds);
}

}  // namespace
