// Every kind of run gives the uninterrupted result when it is resumed again and again.
#include <cmath>

#include "knapsack.hpp"
#include "sittings.hpp"

namespace {

using rivno::Interval;
using support::in_sittings;
using support::nap;
using support::numbers;

constexpr Interval some_items{0, 2500};

TEST(Resume, KeepsItemsInOrder) {
  in_sittings({}, [&](rivno::Runtime& runtime) {
    EXPECT_EQ(runtime.run(support::Listing{{}, 0}, some_items), numbers(some_items));
  });
}

struct Rounding {
  double item_seconds = 0;

  [[nodiscard]] double compute(Interval piece) const {
    nap(item_seconds * double(piece.size()));
    double sum = 0;
    for (const std::int64_t i : numbers(piece)) sum += std::pow(-1.01, double(i % 997));
    return sum;
  }
  static double merge(double left, double right) { return left * 0.999 + right; }
};

TEST(Resume, GivesTheSameBitsUnderReproducible) {
  const rivno::Options options{.grain = 3, .reproducible = true};
  const double whole = rivno::Runtime(MPI_COMM_WORLD, options).run(Rounding{}, some_items);
  in_sittings(options, [&](rivno::Runtime& runtime) {
    EXPECT_EQ(runtime.run(Rounding{1e-4}, some_items), whole);
  });
}

// The children of n are 3n + 1 to 3n + 3.
struct SlowTree : support::Joins {
  static void children(std::int64_t node, rivno::Children<std::int64_t>& out) {
    for (const auto child : numbers({3 * node + 1, std::min(3 * node + 4, some_items.end)})) {
      out.push(child);
    }
  }
  static std::vector<std::int64_t> value(std::int64_t node) { return nap(5e-5), std::vector{node}; }
};

TEST(Resume, VisitsATreeInOrder) {
  std::vector<std::int64_t> preorder;
  for (std::vector<std::int64_t> stack{0}; !stack.empty();) {
    const std::int64_t node = preorder.emplace_back(stack.back());
    stack.pop_back();
    for (std::int64_t child = 3 * node + 3; child > 3 * node; --child) {
      if (child < some_items.end) stack.push_back(child);
    }
  }
  for (const bool reproducible : {false, true}) {
    in_sittings({.reproducible = reproducible}, [&](rivno::Runtime& runtime) {
      EXPECT_EQ(runtime.search(SlowTree{}, std::int64_t{0}), preorder);
    });
  }
}

TEST(Resume, KeepsTheSolutionThatSetTheBound) {
  const support::Knapsack sack{{}, 13, rivno::Goal::minimum, 1e-4};
  in_sittings({}, [&](rivno::Runtime& runtime) {
    EXPECT_EQ(runtime.search(sack, support::Packing{}).worth, sack.optimum());
  });
}

// Its one piece improves the bound, and at first does not end before the run is stopped.
struct Interrupted {
  bool waits;
  static int fingerprint() { return 0; }
  static rivno::Bound bound() { return {}; }
  int compute(Interval /*piece*/, rivno::Context& context) const {
    const bool improved = context.improve(33);
    while (waits && !context.stopping()) nap(1e-3);
    return improved && !waits ? 33 : 0;
  }
  static int merge(int left, int right) { return std::max(left, right); }
};

TEST(Resume, CountsARunningPieceAsOpenAndForgetsItsBound) {
  const support::SharedPath path;
  {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.time_limit = 0.05, .checkpoint = path.name});
    EXPECT_THROW(runtime.run(Interrupted{true}, Interval{0, 1}), rivno::Stopped);
  }
  EXPECT_NE(path.read(), "");
  rivno::Runtime runtime(MPI_COMM_WORLD, {.checkpoint = path.name, .resume = true});
  EXPECT_EQ(runtime.run(Interrupted{false}, Interval{0, 1}), 33);
}

// The children of its eighth level take until the run is stopped.
struct Pondering {
  bool waits;
  static int fingerprint() { return 0; }

  void children(int level, rivno::Children<int>& out, const rivno::Context& context) const {
    while (waits && level == 8 && !context.stopping()) nap(1e-3);
    for (int child = 0; child < 2 && level < 9; ++child) out.push(level + 1);
  }
  static int value(int /*level*/) { return 1; }
};

TEST(Resume, DoesNotWaitForASlowNodeAndSavesBeforeItThrows) {
  const support::SharedPath path;
  {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.time_limit = 0.05, .checkpoint = path.name});
    EXPECT_THROW(runtime.search(Pondering{true}, 0), rivno::Stopped);
    EXPECT_NE(path.read(), "");
  }
  rivno::Runtime runtime(MPI_COMM_WORLD, {.checkpoint = path.name, .resume = true});
  EXPECT_EQ(runtime.search(Pondering{false}, 0), 1023);
}

struct Unsized {
  Interval items;

  [[nodiscard]] std::optional<std::pair<Unsized, Unsized>> split() const {
    const auto halves = items.split();
    if (!halves) return std::nullopt;
    return std::pair(Unsized{halves->first}, Unsized{halves->second});
  }
};

struct Visits : support::Commutes {
  static std::vector<int> identity() { return std::vector<int>(some_items.end); }
  static void accumulate(Interval piece, std::vector<int>& visits) {
    nap(1e-4 * double(piece.size()));
    for (const std::int64_t i : numbers(piece)) ++visits[i];
  }
  static void accumulate(Unsized piece, std::vector<int>& visits) {
    accumulate(piece.items, visits);
  }
  static std::vector<int> merge(std::vector<int> left, const std::vector<int>& right) {
    std::ranges::transform(left, right, left.begin(), std::plus{});
    return left;
  }
};

TEST(Resume, CountsEachItemOfATallyOnce) {
  const std::vector<int> once(some_items.end, 1);
  in_sittings({}, [&](rivno::Runtime& runtime) {
    EXPECT_EQ(runtime.run(Visits{}, some_items), once);
    EXPECT_EQ(runtime.run(Visits{}, Unsized{some_items}), once);
  });
}

TEST(Resume, GivesASinkEveryRowAgain) {
  in_sittings({}, [&](rivno::Runtime& runtime) {
    std::vector<std::int64_t> rows;
    runtime.map(
        Interval{-5, 1500}, [](std::int64_t item) { return nap(1e-4), std::to_string(item); },
        [&](std::int64_t item, const std::string& row) {
          EXPECT_EQ(row, std::to_string(item));
          rows.push_back(item);
        });
    EXPECT_EQ(rows, numbers(runtime.is_root() ? Interval{-5, 1500} : Interval{}));
    runtime.run(support::Listing{{}, 0}, Interval{0, 500});
  });
}

struct SumOfArray {
  rivno::Array<std::int64_t> array;

  void needs(Interval piece, rivno::Needs& needs) const { needs.reads(array, piece); }
  std::int64_t compute(Interval piece, rivno::Context& context) const {
    nap(1e-4 * double(piece.size()));
    std::int64_t sum = 0;
    for (const std::int64_t i : numbers(piece)) sum += context.reads(array)[i];
    return sum;
  }
  static std::int64_t merge(std::int64_t left, std::int64_t right) { return left + right; }
};

TEST(Resume, CoversSubmittedTasksAndTasksThatReadArrays) {
  in_sittings({}, [&](rivno::Runtime& runtime) {
    const SumOfArray task{runtime.array<std::int64_t>(1000, {.ranks = {0}})};
    for (const auto block : task.array.blocks()) {
      for (const std::int64_t i : numbers({0, 1000})) block[i] = i;
    }
    const auto sum = runtime.submit(task, Interval{0, 1000});
    const auto list = runtime.submit(support::Listing{{}, 0}, Interval{0, 1000});
    runtime.wait();
    EXPECT_EQ(sum.get(), 999 * 1000 / 2);
    EXPECT_EQ(list.get(), numbers({0, 1000}));
  });
}

// What it does depends on whether the program has run before.
struct Moody {
  bool is_first_time;
  int way;
  [[nodiscard]] int fingerprint() const { return way; }

  int compute(Interval /*piece*/, rivno::Context& context) const {
    if (!is_first_time) return -1;
    if (way == 1) throw std::runtime_error("no luck");
    if (way == 2) context.stop();
    return 7;
  }
  static int merge(int left, int /*right*/) { return left; }
};

TEST(Resume, RepeatsHowEarlierRunsEndedButTriesALastFailureAgain) {
  const support::SharedPath path;
  for (const bool first : {true, false}) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.checkpoint = path.name, .resume = true});
    const Interval one{0, 1};
    EXPECT_EQ(runtime.run(Moody{first, 0}, one), 7);
    support::expect_error([&] { runtime.run(Moody{first, 1}, one); }, {"no luck"});
    const auto stopped = runtime.run_partial(Moody{first, 2}, one);
    EXPECT_EQ(stopped.result, 7);
    EXPECT_EQ(stopped.stop, rivno::Stop::task);
    if (first) {
      EXPECT_THROW(runtime.run(Moody{first, 1}, one), rivno::Error);
    } else {
      EXPECT_EQ(runtime.run(Moody{first, 1}, one), -1);
    }
  }
}

struct Counting : support::Commutes {
  bool counts;
  static int fingerprint() { return 0; }

  [[nodiscard]] std::uint64_t compute(Interval piece) const { return counts ? piece.size() : 0; }
  static std::uint64_t merge(std::uint64_t left, std::uint64_t right) { return left + right; }
};

TEST(Resume, KeepsFinishedWorkInAFileThatDoesNotGrowWithIt) {
  // Each resumed launch splits further pieces, so a slow machine gets a longer one, and not more.
  for (int tenths = 1; tenths <= 512; tenths *= 2) {
    const support::SharedPath path;
    const auto count = [&](double seconds, bool counts) {
      const rivno::Options options{
          .threads = 1, .grain = 1, .time_limit = seconds, .checkpoint = path.name, .resume = true};
      rivno::Runtime runtime(MPI_COMM_WORLD, options);
      const Interval endless{0, std::int64_t{1} << 50};
      return runtime.run_partial(Counting{{}, counts}, endless).result.value_or(0);
    };
    count(0.1 * tenths, true);
    // A launch that counts nothing returns what the file holds.
    if (count(1e-3, false) < 100'000) continue;
    EXPECT_LT(path.read().size(), 20'000U * support::world_ranks());
    return;
  }
  FAIL() << "the file never held the finished work";
}

}  // namespace
