// `transform`, and the habits from OpenMP and `std::reduce` that would go wrong on several ranks.
#include <list>
#include <numeric>
#include <ranges>
#include <rivno/gpu.hpp>

#include "support.hpp"

namespace {

using rivno::Interval;
using support::expect_error;
using support::numbers;
using support::world_ranks;

TEST(Transform, GivesEveryRankTheResultsInOrder) {
  for (const rivno::Balance balance : support::strategies) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = balance, .threads = 2});
    EXPECT_EQ(runtime.transform({-5, 3000}, [](std::int64_t i) { return i + 1; }),
              numbers({-4, 3001}));
    EXPECT_TRUE(runtime.transform({3, 3}, [](std::int64_t i) { return i; }).empty());
  }
}

TEST(Transform, TakesOnlyRank0sRangeOfAnyKind) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  std::vector<std::string> words;
  for (const std::int64_t i : numbers({0, runtime.is_root() ? 200 : 0})) words.emplace_back(i, 'x');
  const auto length = [](const std::string& word) { return support::nap(1e-4), std::ssize(word); };
  EXPECT_EQ(runtime.transform(words, length), numbers({0, 200}));
  EXPECT_EQ(runtime.transform(std::list(words.begin(), words.end()), length), numbers({0, 200}));

  const auto is_odd = [](int number) { return number % 2 == 1; };
  const std::vector<bool> odd = runtime.transform(std::views::iota(0, 4), is_odd);
  EXPECT_THAT(odd, testing::ElementsAre(false, true, false, true));
  EXPECT_THAT(runtime.transform(odd, std::logical_not<bool>{}),
              testing::ElementsAre(true, false, true, false));
}

TEST(Transform, KeepsTheResultsOnRank0WhereAsked) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const auto same = [](std::int64_t i) { return i; };
  EXPECT_EQ(runtime.transform({0, 50}, same, {.root_only = true}),
            numbers({0, runtime.is_root() ? 50 : 0}));
}

std::int64_t inputs_loaded = 0;
struct CountedInput {
  template <class Archive>
  void save(Archive& archive) const {
    archive(value);
  }
  template <class Archive>
  void load(Archive& archive) {
    archive(value);
    ++inputs_loaded;
  }
  int value = 1;
};

TEST(Transform, SendsInputsWithTheirItemsAndNotToEveryRank) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1});
  const std::vector<CountedInput> inputs(400);
  inputs_loaded = 0;
  runtime.transform(inputs,
                    [](const CountedInput& input) { return support::nap(2e-4), input.value; });
  // A thief may lose a part of its loan to another.
  EXPECT_LE(support::world_sum(inputs_loaded), std::min(world_ranks() - 1, 2) * std::ssize(inputs));
}

TEST(Transform, ReportsAnItemThatThrows) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const auto letter = [](std::int64_t i) { return std::string("abc").at(i); };
  expect_error([&] { runtime.transform({0, 4}, letter); }, {"transform threw", "item 3"});
  const std::vector<rivno::Outcome<char>> outcomes = runtime.try_transform({0, 4}, letter);
  EXPECT_EQ(outcomes.at(2).value, 'c');
  EXPECT_EQ(outcomes.at(3).value, std::nullopt);
  EXPECT_NE(outcomes.at(3).error, "");
}

TEST(Habits, ParallelForIntoAVectorIsRefusedOnSeveralRanks) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  std::vector<int> out(100);
  const auto fill = [&] { runtime.parallel_for({0, 100}, [&](std::int64_t i) { out[i] = 1; }); };
  world_ranks() > 1 ? expect_error(fill, {"runtime.transform", "external_effects"}) : fill();
  EXPECT_EQ(out, std::vector<int>(100, world_ranks() > 1 ? 0 : 1));
}

TEST(Habits, IntegerCellsStayOnTheirRank) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  std::vector<std::int64_t> indices = numbers({0, 100});
  std::vector<int> steps(100);
  const double seconds = runtime.is_root() ? 1e-3 : 0;
  runtime.for_each(std::span(indices), [&](std::int64_t& i) { support::nap(seconds), ++steps[i]; });
  EXPECT_EQ(steps, std::vector<int>(100, 1));

  std::vector<double> own(100);
  runtime.for_each(std::span(indices), std::span(own),
                   [seconds](std::int64_t) { return support::nap(seconds), seconds; });
  EXPECT_EQ(own, std::vector<double>(100, seconds));
}

class PrivatePointer {
 public:
  PrivatePointer() = default;
  explicit PrivatePointer(double* heat) : heat_(heat) {}
  void warm() const { *heat_ = 2; }

 private:
  double* heat_ = nullptr;
};
struct LatePointer {
  double species[53];  // NOLINT(*-avoid-c-arrays)
  double* heat;
};

TEST(Habits, APointerInACellIsRefusedOnSeveralRanks) {
  if (world_ranks() == 1) GTEST_SKIP();
  rivno::Runtime runtime(MPI_COMM_WORLD);
  double heat = 0;
  std::vector<LatePointer> late(5, {{}, &heat});
  expect_error(
      [&] { runtime.for_each(std::span(late), [](LatePointer& cell) { *cell.heat = 2; }); },
      {"LatePointer holds a pointer"});
  expect_error([&] { runtime.from_root([&] { return late; }); }, {"LatePointer holds a pointer"});
  std::vector<PrivatePointer> hidden(5, PrivatePointer(&heat));
  expect_error(
      [&] { runtime.for_each(std::span(hidden), [](PrivatePointer& cell) { cell.warm(); }); },
      {"a cell holds a pointer"});
  EXPECT_EQ(heat, 0);
}

TEST(Habits, TheFirstValueOfAReduceCountsOnceAtTheLeft) {
  for (const bool reproducible : {false, true}) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2, .reproducible = reproducible});
    const auto one = [](std::int64_t) { return 1.0; };
    EXPECT_EQ(runtime.reduce({-7, 2993}, 100.0, one), 3100);
    EXPECT_EQ(runtime.reduce({5, 5}, 100.0, one), 100);
    const auto digit = [](std::int64_t i) { return std::to_string(i); };
    EXPECT_EQ(runtime.reduce({0, 10}, std::string(">"), digit), ">0123456789");

    expect_error([&] { runtime.run(rivno::gpu::Reduction{100.0, one}, Interval{0, 3000}); },
                 {"must start from an identity", "100 merged with itself is 200"});
    const auto larger = [](double left, double right) { return std::max(left, right); };
    EXPECT_EQ(runtime.run(rivno::gpu::Reduction{5.0, one, larger}, Interval{0, 3000}), 5);
  }
}

}  // namespace
