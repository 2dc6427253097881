// A run whose ranks hold different data is refused, and one whose ranks only seem to is not.
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <random>
#include <rivno/gpu.hpp>

#include "support.hpp"

namespace {

using rivno::Interval;
using support::expect_error;
using support::world_rank;
using support::world_ranks;

bool is_last_of_several() { return world_rank() > 0 && world_rank() == world_ranks() - 1; }

/// On one rank there is nobody to differ from.
template <class Call>
void expect_refusal(const Call& call, const std::vector<std::string>& parts) {
  if (world_ranks() > 1) return expect_error(call, parts);
  call();
}

struct Counts {
  static double merge(double left, double right) { return left + right; }
};

struct Weighted : Counts {
  double factor = 1;
  std::vector<double> weights{};
  [[nodiscard]] double compute(Interval piece) const { return factor * double(piece.size()); }
};

struct Branching {
  int depth;
  void children(int level, rivno::Children<int>& out) const {
    for (int child = 0; child < 2 && level < depth; ++child) out.push(level + 1);
  }
  static int value(int /*level*/) { return 1; }
};

TEST(DifferentData, IsRefusedInEveryCallWithTheMembersName) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const int own = is_last_of_several() ? 8 : 7;
  const Interval items{0, 100};
  expect_refusal([&] { runtime.run(Weighted{{}, double(own)}, items); },
                 {"in Weighted, member factor is", "from_root", "fingerprint()"});
  expect_refusal([&] { runtime.submit(Weighted{{}, double(own)}, items).get(); },
                 {"member factor"});
  expect_refusal([&] { runtime.search(Branching{own}, 0); }, {"member depth"});

  const auto captures = [own](std::int64_t) { return own; };
  expect_refusal([&] { runtime.reduce(items, 0, captures); }, {"the lambda captured"});
  expect_refusal([&] { runtime.reduce(items, own, [](std::int64_t) { return 1; }); },
                 {"the first value"});
  expect_refusal([&] { runtime.transform(items, captures); }, {"the lambda captured"});
  expect_refusal([&] { runtime.map(items, captures, [](std::int64_t, int) {}); },
                 {"the lambda captured"});
  expect_refusal([&] { runtime.run(rivno::gpu::Reduction{0, captures}, items); }, {"member item"});
  std::vector<double> cells(10);
  expect_refusal([&] { runtime.for_each(std::span(cells), [own](double& cell) { cell = own; }); },
                 {"the lambda captured"});
  EXPECT_EQ(runtime.run(Weighted{{}, 7}, items), 700);
}

TEST(DifferentData, IsFoundInOneElementOfAFirstRunAndInALengthOfAny) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  Weighted task{{}, 1, std::vector<double>(100'000, 0.1)};
  if (is_last_of_several()) task.weights[1001] = 0.2;
  for (int attempt = 0; attempt < 2; ++attempt) {
    expect_refusal([&] { runtime.run(task, Interval{0, 1}); }, {"member weights is not the same"});
  }
  task.weights[1001] = 0.1;
  EXPECT_EQ(runtime.run(task, Interval{0, 9}), 9);
  if (is_last_of_several()) task.weights.pop_back();
  expect_refusal([&] { runtime.run(task, Interval{0, 9}); }, {"member weights has a length of"});
}

struct Keys {
  std::unordered_set<int> keys;
  template <class Archive>
  void serialize(Archive& archive) {
    archive(keys);
  }
};
struct CountsKeys : Counts {
  static std::optional<std::pair<Keys, Keys>> split(const Keys& /*piece*/) { return std::nullopt; }
  static double compute(const Keys& piece) { return double(piece.keys.size()); }
};

TEST(DifferentData, IsFoundInARootThatHasNoOrder) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  expect_refusal([&] { runtime.run(CountsKeys{}, Keys{{1, is_last_of_several() ? 3 : 2}}); },
                 {"member keys of the whole problem"});
}

std::vector<double> global_input;

TEST(DifferentData, IsFoundBehindTheReferencesOfAReduce) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const std::vector<double> on_root(3000, runtime.is_root() ? 1 : 0);
  const auto reads = [&](std::int64_t i) { return on_root[i]; };
  for (int attempt = 0; attempt < 2; ++attempt) {
    expect_refusal([&] { runtime.reduce({0, 3000}, 0.0, reads); },
                   {"different data", "on rank 0", "transform"});
  }
  global_input.assign(3000, is_last_of_several() ? 2 : 1);
  expect_refusal(
      [&] { runtime.reduce({0, 3000}, 0.0, [](std::int64_t i) { return global_input[i]; }); },
      {"different data", "on rank " + std::to_string(world_ranks() - 1)});
}

struct Lawful : Counts {
  char padded = 'x';
  const double* pointer = nullptr;
  mutable std::atomic<int> calls = 0;
  std::atomic<int>& all_calls;
  double rounded = 1;
  [[nodiscard]] double compute(Interval piece) const {
    ++calls, ++all_calls;
    return *pointer * double(piece.size());
  }
};

struct OnPurpose : Weighted {
  static int fingerprint() { return 0; }
};

TEST(DifferentData, IsNotSeenInLawfulTasks) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const auto two = std::make_unique<double>(2);
  std::atomic<int> calls = world_rank();
  const Lawful task{{}, 'x', two.get(), world_rank(), calls, 1 + 1e-13 * world_rank()};
  for (int run = 0; run < 2; ++run) EXPECT_EQ(runtime.run(task, Interval{0, 50}), 100);

  const std::vector<double> equal(3000, 1 + 1e-13 * world_rank());
  EXPECT_NEAR(runtime.reduce({0, 3000}, 0.0, [&](std::int64_t i) { return equal[i]; }), 3000, 1e-6);
  EXPECT_TRUE(std::isnan(runtime.reduce({0, 99}, 0.0, [](std::int64_t) { return std::nan(""); })));
  const auto coin = [](std::int64_t) {
    thread_local std::mt19937 random(world_rank());
    return int(random() % 2);
  };
  EXPECT_NEAR(runtime.reduce({0, 10'000}, 0, coin), 5000, 1000);

  const double own = 1 + world_rank();
  EXPECT_GE(runtime.run(OnPurpose{{{}, own}}, Interval{0, 50}), 50);
  EXPECT_GE(
      runtime.reduce({0, 50}, 0.0, [own](std::int64_t) { return own; }, {}, {.fingerprint = "any"}),
      50);
}

TEST(DifferentData, ComputesItemsAgainOnlyInAFirstReduceOfQuickOnes) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  std::atomic<std::int64_t> calls = 0;
  const auto quick = [&](std::int64_t) { return ++calls, 1; };
  runtime.reduce({0, 500}, 0, quick);
  calls = 0;
  runtime.reduce({0, 500}, 0, quick);
  runtime.reduce({0, 500}, 0, [&](std::int64_t i) { return quick(i); }, {}, {.fingerprint = "any"});
  runtime.transform(Interval{0, 500}, quick);
  runtime.reduce({0, 4}, 0, [&](std::int64_t i) { return support::nap(0.2), quick(i); });
  EXPECT_EQ(support::world_sum(calls), 1504);
}

TEST(DifferentData, IsFoundInCopiesOfAFileOfOneSize) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const auto path =
      std::filesystem::temp_directory_path() / ("rivno-copy-" + std::to_string(getpid()));
  std::string content(3 << 20, 'a');
  std::ofstream(path) << content;
  EXPECT_EQ(runtime.file(path).size(), std::ssize(content));
  if (is_last_of_several()) content[1'234'567] = 'b';
  std::ofstream(path) << content;
  expect_refusal([&] { runtime.file(path); }, {"same size", "different content"});
  std::filesystem::remove(path);
}

class Key {
 public:
  explicit Key(int value = 0) : value_(value) {}
  template <class Archive>
  void serialize(Archive& archive) {
    archive(value_);
  }

 private:
  int value_;
};
struct Keyed : Counts {
  static Key fingerprint() { return Key(world_rank()); }
  static double compute(Interval piece) { return double(piece.size()); }
};

TEST(DifferentData, InAFingerprintThatHidesItsMembersIsRefused) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  expect_refusal([&] { runtime.run(Keyed{}, Interval{0, 100}); }, {"its fingerprint()"});
}

TEST(DifferentData, BehindEachOfTwoStdFunctionsIsLookedFor) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = rivno::Balance::none});
  using Item = std::function<int(std::int64_t)>;
  EXPECT_EQ(runtime.reduce({0, 3000}, 0, Item([](std::int64_t) { return 1; })), 3000);
  const Item by_rank = [](std::int64_t) { return world_rank(); };
  expect_refusal([&] { runtime.reduce({0, 3000}, 0, by_rank); }, {"ranks hold different data"});
}

TEST(Reduce, StartsEveryPieceFromAZeroThatChangesNothing) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.grain = 1});
  const auto item = [](std::int64_t i) { return i == 32 ? -9.0 : 1.0; };
  const auto norm = [](double most, double next) { return std::max(most, std::abs(next)); };
  EXPECT_EQ(runtime.reduce({0, 64}, 0.0, item, norm), 9);
}

}  // namespace
