// Which threads do what, and that a rank stays a good neighbour while it computes or waits.
#include <sched.h>
#include <tbb/parallel_for.h>

#include <ctime>
#include <mutex>
#include <set>

#include "config/core_share.hpp"
#include "support.hpp"

namespace {

using rivno::Interval;

// Item 0 does not return until every other item is done, so its rank must give the rest away.
template <bool ThreadSafe>
struct Blocker {
  static constexpr bool thread_safe = ThreadSafe;
  static constexpr std::int64_t items = 200;
  const support::SharedCounter& done;

  [[nodiscard]] bool compute(Interval piece) const {
    done.add(static_cast<std::int64_t>(piece.size()));
    return piece.begin > 0 || done.reaches(items);
  }
  static bool merge(bool left, bool right) { return left && right; }
};

TEST(Threading, ARankInsideALongComputeHandsOutItsOtherWork) {
  if (support::world_ranks() == 1) GTEST_SKIP() << "there is no thief";
  for (const rivno::Balance balance : {rivno::Balance::all_topo, rivno::Balance::all}) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = balance, .threads = 1});
    const support::SharedCounter first;
    EXPECT_TRUE(runtime.run(Blocker<true>{first}, Interval{0, 200}));
    const support::SharedCounter second;
    EXPECT_TRUE(runtime.run(Blocker<false>{second}, Interval{0, 200}));
  }
}

TEST(Threading, AWorkerInsideALongComputeHandsItsOtherWorkToItsNeighbours) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = rivno::Balance::none, .threads = 3});
  const support::SharedCounter done;
  EXPECT_TRUE(runtime.run(Blocker<true>{done}, Interval{0, 200}));
}

// Sixteen neighbouring leaves are slow until two workers have had some of them.
TEST(Threading, SlowLeavesAfterQuickOnesAreShared) {
  struct Range {
    int begin = 0;
    int end = 0;
  };
  struct Ambush {
    const support::SharedCounter& first_worker;
    const support::SharedCounter& shared;

    static std::optional<std::pair<Range, Range>> split(Range range) {
      const int middle = (range.begin + range.end) / 2;
      if (middle == range.begin) return std::nullopt;
      return std::pair{Range{range.begin, middle}, Range{middle, range.end}};
    }
    int compute(Range leaf, rivno::Context& context) const {
      if (leaf.begin / 16 != 30'000 / 16 || shared.get() > 0) return 1;
      const std::int64_t me = 1 + 2 * context.rank() + context.worker();
      if (first_worker.get() == 0) first_worker.add(me);
      if (first_worker.get() != me) shared.add(1);
      for (int i = 0; i < 1000 && shared.get() == 0; ++i) support::nap(1e-3);
      return 1;
    }
    static int merge(int left, int right) { return left + right; }
  };
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = support::world_ranks() == 1 ? 2 : 1});
  const support::SharedCounter first_worker;
  const support::SharedCounter shared;
  EXPECT_EQ(runtime.run(Ambush{first_worker, shared}, Range{0, 1 << 16}), 1 << 16);
  EXPECT_GT(shared.get(), 0);
}

TEST(Threading, AnIdleRankSleeps) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  const std::clock_t before = std::clock();
  runtime.parallel_for({0, 1}, [](std::int64_t) { support::nap(0.5); }, {.external_effects = true});
  // Processor time, which load cannot inflate. Spinning would take all of the half second on two
  // ranks; bench-idle measures the real share.
  EXPECT_LT(double(std::clock() - before) / CLOCKS_PER_SEC, 0.2);
}

TEST(Threading, ARankSleepsWhileItWaitsForALateRankOrAFuture) {
  if (support::world_ranks() == 1) GTEST_SKIP() << "nobody is late";
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  const std::clock_t before = std::clock();
  if (runtime.is_root()) support::nap(0.25);
  runtime.run(support::Listing{}, Interval{0, 1});
  if (runtime.is_root()) support::nap(0.25);
  runtime.submit(support::Listing{}, Interval{0, 1}).wait();
  EXPECT_LT(double(std::clock() - before) / CLOCKS_PER_SEC, 0.2);
}

TEST(Threading, RanksTogetherTakeNoMoreThreadsThanTheyHaveCores) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
  const double quota = rivno::detail::cpu_quota().value_or(CPU_SETSIZE);
  const int usable = std::min(CPU_COUNT(&cores), static_cast<int>(quota));
  const rivno::Runtime runtime(MPI_COMM_WORLD);
  EXPECT_EQ(support::world_sum(runtime.threads()), std::max(usable, runtime.ranks()));
}

TEST(Threading, ComputeMayUseTbbItself) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 4});
  for (int run = 0; run < 20; ++run) {
    const auto inner = [](std::int64_t) {
      std::atomic<int> count = 0;
      tbb::parallel_for(0, 50, [&](int) { ++count; });
      return count.load();
    };
    EXPECT_EQ(runtime.reduce({0, 20}, 0, inner), 1000);
  }
}

// Notes the threads that run any of its operators.
template <bool ThreadSafe>
struct Watched {
  static constexpr bool thread_safe = ThreadSafe;
  std::mutex& mutex;
  std::set<std::thread::id>& threads;

  void note() const {
    const std::lock_guard lock(mutex);
    threads.insert(std::this_thread::get_id());
  }
  [[nodiscard]] int compute(Interval piece) const {
    note();
    if (piece.begin < 20) support::nap(2e-3);
    return static_cast<int>(piece.size());
  }
  [[nodiscard]] int merge(int left, int right) const {
    note();
    return left + right;
  }
  [[nodiscard]] std::optional<std::pair<Interval, Interval>> split(Interval piece) const {
    note();
    return piece.split();
  }
};

TEST(Threading, ATaskThatIsNotThreadSafeAlwaysGetsTheSameOneThread) {
  for (const rivno::Balance balance : {rivno::Balance::all, rivno::Balance::single_split}) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = balance, .threads = 3});
    std::mutex mutex;
    std::set<std::thread::id> threads;
    for (int run = 0; run < 3; ++run) {
      EXPECT_EQ(runtime.run(Watched<false>{mutex, threads}, Interval{0, 500}), 500);
    }
    EXPECT_EQ(threads.size(), 1);
  }
}

TEST(Threading, SerialUsesTheCallingThreadAlone) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = rivno::Backend::serial});
  std::mutex mutex;
  std::set<std::thread::id> threads;
  EXPECT_EQ(runtime.run(Watched<true>{mutex, threads}, Interval{0, 500}), 500);
  EXPECT_THAT(threads, testing::ElementsAre(std::this_thread::get_id()));
}

TEST(Threading, AWorkspaceIsMadeOnceAWorkerAndIsNotCountedAsWork) {
  // It can be neither copied nor moved.
  struct Scratch {
    std::thread::id maker = std::this_thread::get_id();
    std::mutex in_use;
  };
  struct Solver {
    std::atomic<int>& made;
    [[nodiscard]] Scratch make_workspace() const {
      ++made;
      support::nap(0.05);
      return {};
    }
    static int compute(Interval piece, Scratch& scratch, rivno::Context& /*context*/) {
      return scratch.maker == std::this_thread::get_id() ? static_cast<int>(piece.size()) : 0;
    }
    static int merge(int left, int right) { return left + right; }
  };
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  std::atomic<int> made = 0;
  EXPECT_EQ(runtime.run(Solver{made}, Interval{0, 5000}), 5000);
  EXPECT_THAT(made.load(), testing::AnyOf(1, 2));

  rivno::Runtime alone(MPI_COMM_SELF, {.threads = 1});
  EXPECT_EQ(alone.run(Solver{made}, Interval{0, 10}), 10);
  EXPECT_GE(alone.last_run().seconds - alone.last_run().per_rank[0].busy_seconds, 0.05);
}

}  // namespace
