// Every cut of small intervals and boxes, and the extremes of large ones.
#include <gtest/gtest.h>

#include <cstdlib>
#include <rivno/box.hpp>

namespace {

using rivno::Box;
using rivno::Interval;

// By trying every cut: the allowed one nearest the middle.
std::optional<std::int64_t> best_cut(Interval whole, std::int64_t least, std::int64_t alignment) {
  const std::int64_t middle = whole.begin + (whole.end - whole.begin) / 2;
  std::optional<std::int64_t> best;
  for (std::int64_t cut = whole.begin + least; cut <= whole.end - least; ++cut) {
    if (cut % alignment == 0 && (!best || std::abs(cut - middle) < std::abs(*best - middle))) {
      best = cut;
    }
  }
  return best;
}

TEST(Interval, CutsAtTheAllowedPlaceNearestTheMiddle) {
  for (std::int64_t begin = -12; begin < 12; ++begin) {
    for (std::int64_t end = begin - 1; end < 20; ++end) {
      for (std::int64_t rule = 0; rule < 35; ++rule) {
        const std::int64_t least = 1 + rule % 5;
        const std::int64_t alignment = 1 + rule / 5;
        std::optional<std::pair<Interval, Interval>> expected;
        if (const auto cut = best_cut({begin, end}, least, alignment)) {
          expected = {{begin, *cut}, {*cut, end}};
        }
        ASSERT_EQ(Interval({begin, end}).split(least, alignment), expected);
      }
    }
  }
}

TEST(Interval, SpansAllOf64Bits) {
  const Interval all{INT64_MIN, INT64_MAX};
  EXPECT_EQ(all.size(), UINT64_MAX);
  EXPECT_EQ(all.split(), std::pair(Interval{INT64_MIN, -1}, Interval{-1, INT64_MAX}));
  EXPECT_EQ(all.split(1, 1000), std::pair(Interval{INT64_MIN, 0}, Interval{0, INT64_MAX}));
  EXPECT_EQ(Interval({5, 2}).size(), 0);
}

TEST(Box, CutsItsLongestSideThatCanBeCut) {
  const auto box = [](std::int64_t top, std::int64_t bottom, std::int64_t left,
                      std::int64_t right) {
    return Box<2>{Interval{top, bottom}, Interval{left, right}};
  };
  EXPECT_EQ(box(0, 4, 0, 10).split(), std::pair(box(0, 4, 0, 5), box(0, 4, 5, 10)));
  EXPECT_EQ(box(0, 4, 0, 4).split(), std::pair(box(0, 2, 0, 4), box(2, 4, 0, 4)));
  EXPECT_EQ(box(6, 10, 0, 8).split(1, 8), std::pair(box(6, 8, 0, 8), box(8, 10, 0, 8)));
  EXPECT_EQ(box(0, 4, 0, 10).split(21), std::nullopt);
  EXPECT_EQ(box(0, 0, 0, 10).split(), std::nullopt);
  EXPECT_EQ(box(0, INT64_MAX, 0, INT64_MAX).size(), UINT64_MAX);
}

}  // namespace
