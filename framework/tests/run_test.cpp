// What `run` computes: every item once, in order, for every kind of task and every plan.
#include <cmath>
#include <map>
#include <memory>
#include <variant>

#include "support.hpp"

namespace {

using rivno::Interval;
using support::Listing;
using support::numbers;

struct Count {
  static std::uint64_t compute(Interval piece) { return piece.size(); }
  static std::uint64_t merge(std::uint64_t left, std::uint64_t right) { return left + right; }
};

TEST(Run, KeepsOrderUnderEveryStrategyOnFewAndManyItems) {
  for (const rivno::Balance balance : support::strategies) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = balance, .threads = 2});
    for (const std::int64_t items : {0, 1, 3, 1000}) {
      const Interval range{-7, items - 7};
      EXPECT_EQ(runtime.run(Listing{{}, 800}, range), numbers(range));
    }
  }
}

TEST(Run, KeepsOrderUnderOtherPresplitsDistributionsAndBackends) {
  using enum rivno::Distribute;
  const auto mixed = rivno::Presplit::mixed;
  for (const rivno::Options& options : std::vector<rivno::Options>{
           {.presplit = mixed, .distribute = cyclic},
           {.balance = rivno::Balance::none, .presplit = mixed, .distribute = weighted},
           {.balance = rivno::Balance::single, .presplit = mixed, .distribute = weighted},
           {.backend = rivno::Backend::serial},
           {.hierarchy = {1, support::world_ranks(), 1}}}) {
    rivno::Runtime runtime(MPI_COMM_WORLD, options);
    EXPECT_EQ(runtime.run(Listing{{}, 1800}, Interval{0, 2000}), numbers({0, 2000}));
  }
}

TEST(Run, NeverTakesAnEmptyResultForAnIdentity) {
  struct Product {
    static int compute(Interval piece) { return piece.size() == 0 ? 42 : piece.begin == 0 ? 7 : 1; }
    static int merge(int left, int right) { return left * right; }
  };
  rivno::Runtime runtime(MPI_COMM_WORLD);
  EXPECT_EQ(runtime.run(Product{}, Interval{0, 2}), 7);
  EXPECT_EQ(runtime.run(Product{}, Interval{5, 5}), 42);
}

TEST(Run, CountsWith64BitsUpToTheLargestIndex) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  EXPECT_EQ(runtime.run(Count{}, Interval{0, 5'000'000'000}), 5'000'000'000);
  std::uint64_t recorded = 0;
  for (const auto& rank : runtime.last_run().per_rank) {
    for (const auto& device : rank.devices) recorded += device.items;
  }
  EXPECT_EQ(recorded, runtime.is_root() ? 5'000'000'000 : 0);
  EXPECT_EQ(runtime.run(Count{}, Interval{INT64_MIN, INT64_MAX}), UINT64_MAX);
  const Interval top{INT64_MAX - 50, INT64_MAX};
  EXPECT_EQ(runtime.run(Listing{}, top), numbers(top));

  const auto below_top = [](std::int64_t i) { return INT64_MAX - i; };
  EXPECT_EQ(runtime.reduce(top, 0L, below_top), 1275);
  std::vector<std::int64_t> rows;
  runtime.map(top, below_top, [&](std::int64_t i, std::int64_t row) {
    if (row == below_top(i)) rows.push_back(i);
  });
  EXPECT_EQ(rows, numbers(runtime.is_root() ? top : Interval{}));
}

// Its terms span 24 orders of magnitude, so almost any other order of additions changes the sum.
struct IllConditioned {
  static constexpr bool commutative = true;
  static double compute(Interval piece) {
    double sum = 0;
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      sum += std::ldexp(double(i * 7919 % 2001 - 1000) / 3, int(i * 31 % 81) - 40);
    }
    return sum;
  }
  static double merge(double left, double right) { return left + right; }

  static double by_recursion(Interval piece, std::uint64_t leaf) {
    const auto halves = piece.split();
    if (piece.size() <= leaf || !halves) return compute(piece);
    return by_recursion(halves->first, leaf) + by_recursion(halves->second, leaf);
  }
};

TEST(Run, ReproducibleSumsHaveTheBitsOfTheSplitTree) {
  const Interval range{0, 1'000'003};
  const double expected = IllConditioned::by_recursion(range, 61);
  EXPECT_NE(expected, IllConditioned::by_recursion(range, 1000));
  int threads = 0;
  for (const rivno::Balance balance : support::strategies) {
    rivno::Runtime runtime(
        MPI_COMM_WORLD, {.balance = balance, .threads = 1 + ++threads % 3, .reproducible = true});
    EXPECT_EQ(runtime.run(IllConditioned{}, range), expected);
  }
  rivno::Runtime coarse(MPI_COMM_WORLD, {.grain = 1000, .reproducible = true});
  EXPECT_EQ(coarse.run(IllConditioned{}, range), IllConditioned::by_recursion(range, 1000));
}

struct Pieces : support::Joins {
  template <class S>
  static std::vector<S> compute(S piece) {
    return {piece};
  }
};

TEST(Run, HonoursGrainMinimumSizeAndAlignment) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.grain = 10});
  EXPECT_EQ(runtime.run(Pieces{}, Interval{0, 640}).size(), 64);
  const auto pieces = runtime.run(Pieces{}, Interval{-13, 999}, {.min_size = 20, .alignment = 8});
  EXPECT_GT(pieces.size(), 20);
  for (const Interval piece : pieces) {
    EXPECT_GE(piece.size(), 20);
    EXPECT_TRUE(piece.begin == -13 || piece.begin % 8 == 0);
  }
}

TEST(Run, CoversABoxOnce) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  std::map<std::array<std::int64_t, 3>, int> visits;
  for (const auto& box :
       runtime.run(Pieces{}, rivno::Box<3>{Interval{0, 7}, Interval{-3, 20}, Interval{5, 9}})) {
    for (const auto x : numbers(box[0])) {
      for (const auto y : numbers(box[1])) {
        for (const auto z : numbers(box[2])) ++visits[{x, y, z}];
      }
    }
  }
  EXPECT_EQ(visits.size(), 7 * 23 * 4);
  EXPECT_THAT(visits, testing::Each(testing::Pair(testing::_, 1)));
}

// Its subproblems are lists of names, and it has virtual members.
struct Files : support::Joins {
  using Names = std::vector<std::string>;
  virtual ~Files() = default;
  [[nodiscard]] virtual std::string compute(const Names& names) const = 0;

  static std::optional<std::pair<Names, Names>> split(const Names& names) {
    if (names.size() < 2) return std::nullopt;
    const auto cut = names.begin() + (std::ssize(names) + 1) / 3;
    return std::pair{Names(names.begin(), cut), Names(cut, names.end())};
  }
};

TEST(Run, SplitsAnySubproblemType) {
  struct Concatenate : Files {
    [[nodiscard]] std::string compute(const Names& names) const override {
      std::string text;
      for (const std::string& name : names) text += name;
      if (text.size() > 2) support::nap(2e-4);
      return text;
    }
  };
  Files::Names names;
  std::string expected;
  for (int i = 0; i < 300; ++i) expected += names.emplace_back(std::to_string(i));
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const Concatenate task;
  EXPECT_EQ(runtime.run(static_cast<const Files&>(task), names), expected);
}

TEST(Run, GivesComputeOnlyLeavesAndTheirPathsWhereThereIsNoSize) {
  struct Paths : support::Joins {
    static std::optional<std::pair<int, int>> split(int depth) {
      return depth < 9 ? std::optional(std::pair{depth + 1, depth + 1}) : std::nullopt;
    }
    static std::vector<std::string> compute(int /*depth*/, rivno::Context& context) {
      EXPECT_EQ(context.worker() / 2, 0);
      return {context.path().text()};
    }
  };
  std::vector<std::string> expected(512);
  for (int leaf = 0; leaf < 512; ++leaf) {
    for (int bit = 8; bit >= 0; --bit) expected[leaf] += (leaf >> bit & 1) != 0 ? 'R' : 'L';
  }
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  EXPECT_EQ(runtime.run(Paths{}, 0), expected);
}

struct Blob {
  std::vector<std::variant<char, std::string>> cells;
  std::unique_ptr<int> never_sent;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(cells);
  }
};

TEST(Run, CarriesMoveOnlyAndLargeResults) {
  struct Fill {
    static Blob compute(Interval piece) {
      return {decltype(Blob::cells)(piece.size(), std::string(1000, 'x')), nullptr};
    }
    static Blob merge(Blob left, Blob right) {
      std::ranges::move(right.cells, std::back_inserter(left.cells));
      return left;
    }
  };
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const Blob blob = runtime.run(Fill{}, Interval{0, 5000});
  EXPECT_EQ(
      std::ranges::count(blob.cells, decltype(Blob::cells)::value_type(std::string(1000, 'x'))),
      5000);
}

TEST(Run, HasLambdaForms) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  std::atomic<std::int64_t> here = 0;
  runtime.parallel_for({0, 1000}, [&](std::int64_t i) { here += i; }, {.external_effects = true});
  EXPECT_EQ(support::world_sum(here), 499'500);
  EXPECT_EQ(runtime.reduce({0, 1000}, 0.0, [](std::int64_t i) { return 0.5 * double(i); }),
            249'750);
  EXPECT_EQ(
      runtime.reduce({0, 12}, std::string(), [](std::int64_t i) { return std::to_string(i); }),
      "01234567891011");
  EXPECT_EQ(runtime.reduce({3, 3}, 99L, std::identity{}, std::ranges::min), 99);
}

TEST(Run, CanBeCalledManyTimesInARow) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  for (std::int64_t items = 0; items < 500; ++items) {
    EXPECT_EQ(runtime.run(Count{}, Interval{0, items}), items);
  }
}

}  // namespace
