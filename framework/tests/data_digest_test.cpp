// What the digest of a task's data sees, what it passes over, and how it names a difference.
#include "values/data_digest.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <list>
#include <map>
#include <mutex>
#include <random>
#include <rivno/rivno.hpp>
#include <unordered_map>

namespace {

namespace detail = rivno::detail;
using testing::HasSubstr;

template <class T>
struct Holder final : detail::RankWork<int> {
  explicit Holder(const T& its_task) : task(its_task) {}
  void add_task_data(detail::DataDigester& to) const override { add_task(task, to); }
  [[nodiscard]] detail::Opaque combine(detail::Opaque left,
                                       detail::Opaque /*right*/) const override {
    return left;
  }
  const T& task;
};

/// Empty where they agree.
template <class T>
std::string difference(const T& one, const T& other, bool whole = true, double tolerance = 1e-9) {
  const std::string no_fingerprint;
  const Holder<T> first(one);
  const Holder<T> second(other);
  detail::DataDigest here(first, no_fingerprint, false);
  detail::DataDigest there(second, no_fingerprint, false);
  if (whole) {
    here.add_whole();
    there.add_whole();
  }
  return here.difference(there.bytes(), tolerance, "here", "there").value_or("");
}

template <class T>
struct Wrapped {
  T value;
};
template <class T>
Wrapped(T) -> Wrapped<T>;

template <class T>
void expect_seen(const T& one, const T& other) {
  EXPECT_EQ(difference(Wrapped<T>{one}, Wrapped<T>{one}), "");
  EXPECT_THAT(difference(Wrapped<T>{one}, Wrapped<T>{other}), HasSubstr("member value"));
}

enum class Colour : std::uint8_t { red, green };
struct Point {
  char tag;
  double x;
};

TEST(DataDigest, SeesStandardTypes) {
  expect_seen(Colour::red, Colour::green);
  expect_seen(1.0L, 2.0L);
  expect_seen<std::string>("mesh-1", "mesh-2");
  expect_seen<std::string_view>("mesh-1", "mesh-2");
  expect_seen<std::filesystem::path>("a/b", "a/c");
  expect_seen(std::chrono::seconds(1), std::chrono::seconds(2));
  expect_seen<std::vector<bool>>({true, false}, {true, true});
  expect_seen<std::vector<Point>>({{'a', 1}}, {{'a', 2}});
  expect_seen<std::vector<std::vector<int>>>({{1}, {2, 3}}, {{1, 2}, {3}});
  expect_seen<std::vector<double>>({1, 2, 3}, {1, 3, 2});
  expect_seen<std::valarray<float>>({1, 2}, {1, 3});
  expect_seen<std::list<int>>({1, 2}, {2, 1});
  expect_seen<std::map<std::string, double>>({{"a", 1}}, {{"a", 2}});
  expect_seen<std::unordered_map<int, double>>({{1, 1}, {2, 2}}, {{1, 2}, {2, 1}});
  expect_seen<std::optional<int>>(0, std::nullopt);
  expect_seen<std::variant<int, unsigned>>(1, 1U);
  expect_seen<std::complex<double>>({1, 2}, {1, 3});
  expect_seen(std::tuple(1, 2.0), std::tuple(1, 3.0));
}

struct Physics {
  double dt;
  int steps;
};
struct Marker {};
struct Nested : Marker {
  double table[100];  // NOLINT(*-avoid-c-arrays)
  Physics physics;
};
struct Derived : Physics {};
struct Extended : Physics {
  int extra;
};
struct Borrows {
  const std::vector<int>& values;
  std::span<const double> weights;
  int count;
};

TEST(DataDigest, NamesTheMemberAndItsValues) {
  EXPECT_EQ(difference(Nested{{}, {}, {0.5, 3}}, Nested{{}, {}, {0.5, -4}}),
            "member physics.steps is 3 here and -4 there");
  EXPECT_EQ(difference(Derived{{0.5, 3}}, Derived{{0.25, 3}}),
            "member dt is 0.5 here and 0.25 there");
  EXPECT_NE(difference(Extended{{0.5, 3}, 1}, Extended{{0.5, 3}, 2}), "");

  const std::vector<int> three(3);
  const std::vector<int> none;
  const std::vector<double> ones(5, 1);
  const std::vector<double> twos(5, 2);
  EXPECT_THAT(difference(Borrows{three, ones, 0}, Borrows{none, ones, 0}),
              testing::MatchesRegex("member #1 .*vector.* has a length of 3 here and of 0 there"));
  EXPECT_THAT(difference(Borrows{three, ones, 0}, Borrows{three, twos, 0}), HasSubstr("member #2"));
}

auto scaling(char unit, double factor) {
  return [unit, factor](double x) { return unit * factor * x; };
}

/// A copy of `value` over bytes of `filling`, which its padding keeps.
template <class T, class Make>
const T& made_over(std::array<unsigned char, sizeof(T)>& room, unsigned char filling, Make make) {
  room.fill(filling);
  return *::new (room.data()) T(make());
}

TEST(DataDigest, SeesWhatALambdaCapturedButNotItsPadding) {
  using Lambda = decltype(scaling('m', 2));
  alignas(Lambda) std::array<unsigned char, sizeof(Lambda)> one{};
  alignas(Lambda) std::array<unsigned char, sizeof(Lambda)> other{};
  const auto make = [] { return scaling('m', 2); };
  EXPECT_EQ(difference(made_over<Lambda>(one, 0x11, make), made_over<Lambda>(other, 0xee, make)),
            "");
  EXPECT_THAT(difference(scaling('m', 2), scaling('s', 2)), HasSubstr("the lambda captured"));
  EXPECT_THAT(difference(scaling('m', 2), scaling('m', 3)), HasSubstr("the lambda captured"));
  EXPECT_EQ(difference(scaling('m', 2), scaling('m', 2 + 1e-12)), "");
}

struct Solver;
struct Cyclic {
  std::span<const Cyclic> neighbours;
};
struct Unseen {
  const int* pointer;
  std::atomic<int> calls;
  mutable int cache;
  mutable std::mutex mutex;
  std::mt19937 random;
  std::function<void()> callback;
  std::shared_ptr<Solver> solver;
  Cyclic graph;
};
struct Anonymous {
  int kind;
  union {
    int whole;
    float real;
  };
};

TEST(DataDigest, PassesOverWhatMayLawfullyDiffer) {
  const int first = 1;
  const int second = 1;
  std::array<Cyclic, 2> ring{};
  ring.fill({ring});
  EXPECT_EQ(difference(Unseen{&first, 1, 1, {}, std::mt19937(1), {}, {}, ring[0]},
                       Unseen{&second, 2, 2, {}, std::mt19937(2), [] {}, {}, ring[0]}),
            "");
  EXPECT_EQ(difference(Anonymous{1, {2}}, Anonymous{1, {2}}), "");

  std::unordered_map<int, double> rising;
  std::unordered_map<int, double> falling(1000);
  for (int i = 0; i < 100; ++i) {
    rising[i] = i / 7.0;
    falling[99 - i] = (99 - i) / 7.0;
  }
  EXPECT_EQ(difference(Wrapped{rising}, Wrapped{falling}), "");
}

struct Declared {
  [[nodiscard]] int fingerprint() const { return shared; }
  int shared;
  int own;
};

TEST(DataDigest, TakesAFingerprintForTheMembers) {
  EXPECT_EQ(difference(Declared{1, 1}, Declared{1, 2}), "");
  EXPECT_EQ(difference(Declared{1, 1}, Declared{2, 1}), "its fingerprint() is 1 here and 2 there");
}

TEST(DataDigest, AllowsForRoundingAndNoMore) {
  std::mt19937_64 random(17);
  std::vector<double> exact(200'000);
  for (double& value : exact)
    value = std::ldexp(double(random() % 1000) - 500.5, int(random() % 200) - 100);
  exact[5] = std::numeric_limits<double>::quiet_NaN();
  std::vector<double> rounded = exact;
  for (double& value : rounded) value *= 1 + 9e-10;
  rounded[5] = -exact[5];
  EXPECT_EQ(difference(Wrapped{exact}, Wrapped{rounded}), "");
  EXPECT_NE(difference(Wrapped{exact}, Wrapped{rounded}, true, 0), "");

  for (int trial = 0; trial < 10; ++trial) {
    std::vector<double> changed = exact;
    changed[6 + random() % (exact.size() - 6)] *= 1.00001;
    EXPECT_NE(difference(Wrapped{exact}, Wrapped{changed}), "") << trial;
  }
  EXPECT_EQ(difference(Wrapped{1.0F}, Wrapped{1.00001F}), "");
  EXPECT_NE(difference(Wrapped{1.0F}, Wrapped{1.001F}), "");
}

TEST(DataDigest, SamplesALargeContainerFromEndToEnd) {
  const std::vector<int> zeros(1'000'000);
  std::vector<int> changed = zeros;
  changed[1001] = 1;
  EXPECT_EQ(difference(Wrapped{zeros}, Wrapped{changed}, false), "");
  EXPECT_NE(difference(Wrapped{zeros}, Wrapped{changed}, true), "");
  changed.back() = 1;
  EXPECT_NE(difference(Wrapped{zeros}, Wrapped{changed}, false), "");
}

TEST(DataDigest, FindsOneChangedFloatAmongMany) {
  std::vector<float> one(3'000'000, 1);
  std::vector<float> other = one;
  std::mt19937 random(1);
  for (float& value : other) value = std::nextafter(value, float(random() % 3));
  EXPECT_EQ(difference(Wrapped{one}, Wrapped{other}), "");
  other[2'999'900] = 1.02F;
  EXPECT_NE(difference(Wrapped{one}, Wrapped{other}), "");
}

struct Named {
  char name[8];  // NOLINT(modernize-avoid-c-arrays)
  const int& size;
};

TEST(DataDigest, SeesPastAnArrayButNotPastTheEndOfItsText) {
  const int one = 1;
  const int two = 2;
  EXPECT_EQ(difference(Named{"run\0ab", one}, Named{"run\0cd", one}), "");
  EXPECT_NE(difference(Named{"run", one}, Named{"fun", one}), "");
  EXPECT_NE(difference(Named{"\0a", one}, Named{"\0b", one}), "");
  EXPECT_NE(difference(Named{"run", one}, Named{"run", two}), "");
}

struct Mesh;
struct Face {
  const Mesh& mesh;
};
struct Mesh {
  std::vector<Face> faces;
};

TEST(DataDigest, EndsWhereEveryElementRefersToTheWhole) {
  Mesh mesh;
  for (int i = 0; i < 100'000; ++i) mesh.faces.push_back({mesh});
  EXPECT_EQ(difference(mesh, mesh), "");
}

template <class Derived>
struct Mixin {  // NOLINT(bugprone-crtp-constructor-accessibility): as users write it
 protected:
  ~Mixin() = default;
};
struct Converting {
  Converting() = default;
  template <class X>
  constexpr Converting(X x) : value(static_cast<double>(x)) {}
  double value = 0;
};
struct Awkward : Mixin<Awkward> {
  Converting number;
};
struct Watching {
  Converting number;
  std::span<volatile int> flags;
  int size = 0;
};

TEST(DataDigest, CompilesForAwkwardAggregates) {
  const Awkward awkward;
  EXPECT_EQ(difference(awkward, awkward), "");
  EXPECT_THAT(difference(Watching{{}, {}, 1}, Watching{{}, {}, 2}), HasSubstr("member size"));
}

struct Igniting {
  double heat;
  std::optional<double> ignition;
};
static_assert(!detail::may_hide_pointer<Igniting>() &&
              detail::may_hide_pointer<Wrapped<std::mt19937*>>());

}  // namespace
