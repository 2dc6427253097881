// How the check modes see values of all kinds, and the file that holds them.
#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <rivno/error.hpp>

#include "check/record_file.hpp"
#include "values/compare.hpp"

namespace checked_values {

using namespace rivno::detail;
using testing::HasSubstr;

template <class T>
ValueTree seen(const T& value, bool with_members = false) {
  ValueTreeBuilder builder(with_members);
  Writer{builder}(value);
  return std::move(builder.tree);
}

template <class T>
bool alike(const T& one, const T& other, double share = 1e-9) {
  return !difference_of(seen(one), seen(other), {share});
}

struct Inner {
  std::int8_t small;
  float weight;
};
struct Padded {
  bool flag;
  double sum;
  std::array<Inner, 2> pairs;
  std::optional<std::int16_t> maybe;
};

Padded padded_over(int garbage, double sum = 0.5) {
  Padded value;
  std::memset(static_cast<void*>(&value), garbage, sizeof value);
  value.flag = true;
  value.sum = sum;
  for (Inner& inner : value.pairs) {
    inner.small = -3;
    inner.weight = 0.1F;
  }
  new (&value.maybe) std::optional<std::int16_t>;
  return value;
}

TEST(CheckedValues, AStructIsSeenByItsFieldsAndNotItsPadding) {
  Padded value = padded_over(0x11);
  EXPECT_EQ(text_of(seen(value)), "{1, 0.5, {{-3, 0.1}, {-3, 0.1}}, []}");
  EXPECT_EQ(seen(value), seen(padded_over(0x77)));
  EXPECT_TRUE(alike(value, padded_over(0, 0.5 + 1e-12)));
  EXPECT_FALSE(alike(value, padded_over(0, 0.5 + 1e-8)));
  value.maybe = 7;
  EXPECT_FALSE(alike(value, padded_over(0x11)));
}

TEST(CheckedValues, OnlyRealNumbersHaveATolerance) {
  EXPECT_TRUE(alike(1.0F, 1.00001F));
  EXPECT_FALSE(alike(1.0F, 1.001F));
  EXPECT_FALSE(alike(1.0F, 1.00001F, 0));
  EXPECT_FALSE(alike(INT64_MAX, INT64_MAX - 1));
  EXPECT_TRUE(alike(std::nan("1"), -std::nan("2")));
  EXPECT_TRUE(alike(0.0, -0.0, 0));
  EXPECT_FALSE(alike(std::nan(""), 1.0));
  EXPECT_FALSE(alike(HUGE_VAL, 1e308));
  Tolerance after_cancelling{1e-9};
  EXPECT_TRUE(difference_of(seen(1e-17), seen(-2e-17), after_cancelling));
  after_cancelling.widen_to(seen(1.0));
  EXPECT_FALSE(difference_of(seen(1e-17), seen(-2e-17), after_cancelling));
}

TEST(CheckedValues, UnorderedContainersAndHeapsHaveNoOrder) {
  using Table = std::unordered_map<std::string, std::unordered_set<int>>;
  Table one;
  Table other(1000);
  std::array<std::priority_queue<int>, 2> heaps;
  for (int i = 0; i < 60; ++i) {
    one[std::to_string(i % 20)].insert(i);
    other[std::to_string((59 - i) % 20)].insert(59 - i);
    heaps[0].push(i);
    heaps[1].push(59 - i);
  }
  EXPECT_TRUE(alike(one, other));
  EXPECT_TRUE(alike(heaps[0], heaps[1]));
  other["7"].insert(8);
  EXPECT_FALSE(alike(one, other));
  using Lists = std::vector<std::vector<int>>;
  EXPECT_FALSE(alike(Lists{{1, 2}, {3}}, Lists{{1}, {2, 3}}));
  EXPECT_FALSE(alike(Lists{{1, 2}}, Lists{{2, 1}}));
}

struct Spectrum {
  double bins[100];  // NOLINT(modernize-avoid-c-arrays): too many fields to list.
  std::int64_t count;
  std::int64_t spare;
};

TEST(CheckedValues, ALongValueIsShownAroundItsDifference) {
  std::vector<int> one(1000, 5);
  std::vector<int> other = one;
  other[700] = -6;
  const auto found = difference_of(seen(one), seen(other), {});
  ASSERT_TRUE(found);
  EXPECT_EQ(found->place, "at [700]");
  EXPECT_EQ(found->other,
            "[5, 5, 5, 5, 5, 5, 5, ..., 5, 5, 5, 5, 5, -6, 5, 5, 5, 5, 5, ..., 5, 5]");
  EXPECT_NE(abridge(seen(one)), abridge(seen(other)));
  EXPECT_EQ(text_of(seen(std::string("a\033\n"))), R"(["a\x1b\n"])");

  Spectrum base{{}, 1'000'000'000'000, 0};
  base.bins[90] = 1;
  Spectrum changed = base;
  changed.bins[90] += 1e-13;
  EXPECT_TRUE(alike(base, changed));
  ++changed.count;
  EXPECT_FALSE(alike(base, changed));
}

std::string complaint_about(const Bytes& file) {
  try {
    parse_recording(file);
  } catch (const rivno::Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(CheckedValues, EveryDamageToARecordIsNoticed) {
  const auto path =
      std::filesystem::temp_directory_path() / ("rivno-rec-" + std::to_string(getpid()));
  const LogEntry entry{rivno::SplitPath().left(), 3, LogEntry::Of::result, false, seen(0.25)};
  save_recording({2, {{1, {"sum", {1, 2, 3, 4}, {entry}}}}}, path);
  const Bytes file = load_record_file(path);
  std::filesystem::remove(path);
  EXPECT_EQ(parse_recording(file).runs.at(1).entries.at(0).value, entry.value);
  for (std::size_t i = 0; i < file.size(); ++i) {
    Bytes flipped = file;
    flipped[i] ^= std::byte{2};
    const char* const cause = i < 8 ? "not a Rivno record" : i < 12 ? "format version" : "damaged";
    EXPECT_THAT(complaint_about(flipped), HasSubstr(cause));
    EXPECT_THAT(complaint_about({file.begin(), file.begin() + std::ptrdiff_t(i)}),
                HasSubstr(i == 0 ? "empty" : "damaged"));
  }
}

TEST(CheckedValues, ARecordOfAnyNumberOfRunsCanBeReadAgain) {
  std::size_t bytes = 0;
  for (std::uint64_t run = 0; run < Recording::most_runs; ++run) {
    bytes += Recording::budget_bytes(run) + Recording::most_name_bytes + 64;
  }
  EXPECT_LT(bytes, 100 << 20);
}

TEST(CheckedValues, APathLeadsBackUpAtAnyDepth) {
  rivno::SplitPath path;
  for (int depth = 0; depth < 300; ++depth) {
    EXPECT_EQ(PathAncestry::above_left(path.left()), path);
    path = depth % 3 == 0 ? path.left() : path.right();
  }
}

}  // namespace checked_values
