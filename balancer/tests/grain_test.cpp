// The grain controller against made-up costs, with no clock.
#include "balancer/policy/grain.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

namespace rivno::detail {
namespace {

struct Course {
  double seconds = 0;
  double longest_seconds = 0;
  std::uint64_t pieces = 0;
  std::uint64_t largest = 0;
};

// One worker goes through its share; `cost_before(i)` is the cost of the items before `i`.
Course follow(std::uint64_t items, double fixed_seconds,
              const std::function<double(double)>& cost_before, double trusted = 0) {
  GrainControl grain(cpu_grain_limits, static_cast<double>(items));
  if (trusted > 0) grain.trust(trusted, 4);
  Course course;
  for (std::uint64_t done = 0; done < items; ++course.pieces) {
    const std::uint64_t size = std::min(grain.limit(items - done), items - done);
    const double seconds =
        fixed_seconds + cost_before(double(done + size)) - cost_before(double(done));
    grain.record(size, seconds, 0);
    done += size;
    course.seconds += seconds;
    course.longest_seconds = std::max(course.longest_seconds, seconds);
    course.largest = std::max(course.largest, size);
  }
  return course;
}

TEST(Grain, KeepsOverheadSmallAndThievesAnsweredForNanosecondItems) {
  const Course course = follow(1'000'000'000, 200e-9, [](double i) { return i * 1e-9; });
  EXPECT_LT(course.seconds, 1.005);
  EXPECT_LT(course.longest_seconds, 310e-6);
  EXPECT_LT(follow(20'000'000, 200e-9, [](double i) { return i * 1e-9; }).longest_seconds, 110e-6);
}

TEST(Grain, TakesOneSecondItemsSingly) {
  EXPECT_EQ(follow(20, 200e-9, [](double i) { return i; }).largest, 1);
  EXPECT_LE(follow(5000, 200e-9, [](double i) { return i; }).largest, 3);
}

TEST(Grain, IsNotMisledByFreeItemsBeforeCostlyOnes) {
  const auto spike = [](double i) { return std::max(0.0, i - 990'000) * 1e-4; };
  const Course course = follow(1'000'000, 50e-9, spike);
  EXPECT_LT(course.longest_seconds, 0.1);
  EXPECT_GT(course.pieces, 4000);
}

TEST(Grain, GrowsPastALargeFixedCost) {
  EXPECT_LT(follow(20'000'000, 1e-3, [](double i) { return i * 1e-7; }).seconds, 2 * 1.05);
}

TEST(Grain, GrowsPastAFixedCostThatIsSometimesAbsent) {
  GrainControl grain(cpu_grain_limits, 62'500);
  double seconds = 0;
  for (std::uint64_t left = 62'500, piece = 0; left > 0; ++piece) {
    const std::uint64_t size = std::min(grain.limit(left), left);
    const double took = 32e-6 * double(size) + (piece % 5 == 0 ? 0 : 80e-6);
    grain.record(size, took, 0);
    seconds += took;
    left -= size;
  }
  EXPECT_LT(seconds, 2 * 1.04);
}

TEST(Grain, TakesFewerPiecesOfAShortJobThatWasEvenLastTime) {
  const auto even = [](double i) { return i * 1e-7; };
  EXPECT_GT(follow(100'000, 200e-9, even).pieces, 1000);
  EXPECT_LT(follow(100'000, 200e-9, even, 1e-7).pieces, 150);
}

TEST(Grain, StartsAtTheLastRunsRateAndTrustsOneRunOnlyALittle) {
  GrainControl grain(cpu_grain_limits, 1024e3);
  grain.trust(1e-6, 1);
  EXPECT_NEAR(double(grain.limit(1024'000)), 100, 1);
  grain.trust(1e-12, 1);
  EXPECT_EQ(grain.limit(1024'000), 2000);
}

TEST(Grain, StartsSmallAgainAfterASteal) {
  GrainControl grain(cpu_grain_limits, 1e12);
  for (int i = 0; i < 30; ++i) grain.record(grain.limit(1ULL << 40), 1e-6, 0);
  EXPECT_GT(grain.limit(1ULL << 40), 1000);
  grain.restart();
  EXPECT_EQ(grain.limit(1ULL << 40), 1);
}

std::vector<std::uint64_t> classic_sizes(Grain::Rule rule) {
  GrainControl grain(cpu_grain_limits, 25);
  grain.follow(rule, 4);
  std::vector<std::uint64_t> sizes;
  for (std::uint64_t left = 100; left > 0; left -= sizes.back()) sizes.push_back(grain.limit(left));
  return sizes;
}

TEST(Grain, TheClassicRulesGiveTheirPublishedSeries) {
  using Sizes = std::vector<std::uint64_t>;
  EXPECT_EQ(classic_sizes(Grain::Rule::guided),
            (Sizes{25, 19, 14, 11, 8, 6, 5, 3, 3, 2, 1, 1, 1, 1}));
  EXPECT_EQ(classic_sizes(Grain::Rule::factoring),
            (Sizes{13, 13, 13, 13, 6, 6, 6, 6, 3, 3, 3, 3, 2, 2, 2, 2, 1, 1, 1, 1}));
}

TEST(Grain, StepsDoubleWhileQuickAndDropAtOnceWhenSlow) {
  StepControl steps;
  for (int i = 0; i < 20; ++i) steps.record(steps.budget(), double(steps.budget()) * 1e-7);
  EXPECT_NEAR(double(steps.budget()), 400, 1);
  steps.record(400, 1);
  EXPECT_EQ(steps.budget(), 1);
}

TEST(Grain, ReproducibleLeavesNeverChange) {
  EXPECT_EQ(reproducible_leaf_size(0, false), 1);
  EXPECT_EQ(reproducible_leaf_size(1'000'000, false), 61);
  EXPECT_EQ(reproducible_leaf_size(1ULL << 32, false), 1 << 16);
  EXPECT_EQ(reproducible_leaf_size(1'000'000, true), 977);
}

}  // namespace
}  // namespace rivno::detail
