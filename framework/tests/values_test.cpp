// What can travel between ranks, and the random streams.
#include <gtest/gtest.h>

#include <cmath>
#include <rivno/detail/travel.hpp>
#include <rivno/random.hpp>
#include <string_view>

namespace rivno::detail {
namespace {

struct Padded {
  char letter;
  double weight;
  bool operator==(const Padded&) const = default;
};

// Trivially copyable, but its own function must win over its bytes.
struct Cached {
  int kept = 0;
  const int* cache = nullptr;
};
template <class Archive>
void serialize(Archive& archive, Cached& value) {
  archive(CEREAL_NVP(value.kept));
}

template <class T>
T round_trip(const T& value) {
  static_assert(travel<T>() == Travel::able);
  Bytes bytes;
  Writer{bytes}(value);
  T copy{};
  Reader{bytes}(copy);
  return copy;
}

TEST(Travel, StandardTypesNestWithPlainStructs) {
  using Mixed = std::tuple<std::map<std::string, std::vector<Padded>>, std::optional<Padded>,
                           std::variant<int, std::set<char>>, std::vector<bool>,
                           std::array<std::complex<float>, 2>, std::byte>;
  const Mixed value{{{"a", {{'x', 1.5}, {'y', -2}}}, {"", {}}},
                    Padded{'z', 3},
                    std::set{'p', 'q'},
                    {true, false, true},
                    {{{1, 2}, {3, 4}}},
                    std::byte{9}};
  EXPECT_EQ(round_trip(value), value);
}

TEST(Travel, ATypesOwnFunctionComesBeforeItsBytes) {
  const int local = 1;
  const Cached copy = round_trip(Cached{7, &local});
  EXPECT_EQ(copy.kept, 7);
  EXPECT_EQ(copy.cache, nullptr);
}

TEST(Travel, APlainStructDerivedFromAnArrayKeepsItsOwnMembers) {
  struct Weighted : std::array<double, 3> {
    int count = 0;
  };
  EXPECT_EQ(round_trip(Weighted{{{1, 2, 3}}, 9}).count, 9);
}

struct HoldsPointer {
  Padded first;
  const char* name;
};
struct HoldsItDeeper {
  int first;
  HoldsPointer inner;
};
struct LongerList : std::vector<int> {
  int extra = 0;
};
struct HoldsString {
  std::string name;
};
static_assert(travel<int*>() == Travel::pointer);
static_assert(travel<std::string_view>() == Travel::pointer);
static_assert(travel<std::span<int>>() == Travel::pointer);
static_assert(travel<HoldsPointer>() == Travel::pointer);
static_assert(travel<HoldsItDeeper>() == Travel::pointer);
static_assert(travel<LongerList>() == Travel::stuck);
static_assert(travel<std::map<int, std::optional<std::string_view>>>() == Travel::pointer);
static_assert(travel<std::vector<HoldsString>>() == Travel::stuck);

TEST(RandomStream, IsPhiloxAndDependsOnSeedAndItemAlone) {
  // Philox4x32-10's published answer for a zero key and counter.
  RandomStream zero(0, 0);
  EXPECT_EQ(zero(), 0xe169c58d6627e8d5);
  EXPECT_EQ(zero(), 0x9b00dbd8bc57ac4c);
  // From Random123, the authors' own code.
  RandomStream other(0x299f31d0a4093822, 0x0370734413198a2e);
  EXPECT_EQ(other(), 0x61bd7780b60a410e);
  EXPECT_EQ(other(), 0x3d51eb3fa53f3958);
  EXPECT_EQ(other(), 0x0ab83527314ddb4b);
  const std::set firsts{RandomStream(0, 1)(),        RandomStream(1, 0)(),
                        RandomStream(0, 1L << 32)(), RandomStream(1UL << 32, 0)(),
                        RandomStream(0, 0)(),        zero()};
  EXPECT_EQ(firsts.size(), 6);

  double sum = 0;
  for (int item = 0; item < 100'000; ++item) sum -= std::log(RandomStream(5, item).uniform());
  EXPECT_NEAR(sum / 100'000, 1, 0.015);
}

}  // namespace
}  // namespace rivno::detail
