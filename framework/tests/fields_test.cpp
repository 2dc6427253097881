// `for_each` over cells whose values lie in separate arrays.
#include <rivno/rivno.h>

#include <complex>
#include <numeric>

#include "support.hpp"

namespace {

using rivno::fields;
using support::expect_error;
using support::world_rank;
using support::world_ranks;

/// Rank 0's cells wait until another rank has computed one of them.
class ForcedLoan {
 public:
  void note(double id) const {
    if (id >= ids_of_rank || ranks_ == 1) return;
    if (rank_ > 0) lent_.add(1);
    for (int i = 0; i < 200 && lent_.get() == 0; ++i) support::nap(1e-3);
  }
  [[nodiscard]] bool has_happened() const { return ranks_ == 1 || lent_.get() > 0; }

  [[nodiscard]] std::vector<double> ids(std::size_t count) const {
    std::vector<double> list(count);
    std::iota(list.begin(), list.end(), ids_of_rank * rank_);
    return list;
  }

 private:
  static constexpr double ids_of_rank = 1e6;
  support::SharedCounter lent_;
  int rank_ = world_rank();
  int ranks_ = world_ranks();
};

std::vector<double> from_one(std::size_t count) {
  std::vector<double> list(count);
  std::iota(list.begin(), list.end(), 1.0);
  return list;
}

std::size_t uneven_cell_count() { return std::array{1500, 0, 1, 37}[world_rank() % 4]; }

TEST(Fields, GiveThePlainLoopsValuesInEveryLayout) {
  constexpr std::size_t width = 5;
  const std::size_t count = uneven_cell_count();
  const std::size_t stride = count + 3;
  const ForcedLoan loan;
  const std::vector<double> ids = loan.ids(count);
  struct Arrays {
    std::vector<double> one, by_cell, by_species;
    std::vector<std::complex<float>> pairs;
    std::vector<std::string> names;
    bool operator==(const Arrays&) const = default;
  };
  Arrays got{from_one(count), from_one(count * width), from_one(stride * width),
             std::vector<std::complex<float>>(2 * count, 9),
             std::vector<std::string>(count, "old")};

  Arrays wanted = got;
  for (std::size_t i = 0; i < count; ++i) {
    wanted.one[i] += ids[i];
    for (std::size_t k = 0; k < width; ++k)
      std::swap(wanted.by_cell[i * width + k], wanted.by_species[k * stride + i]);
    wanted.pairs[i] = 0;
    wanted.pairs[count + i] = {float(ids[i]), 1};
    wanted.names[i] = std::to_string(ids[i]);
  }

  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  runtime.for_each(fields(rivno::in(ids), rivno::inout(got.one), rivno::inout(got.by_cell, width),
                          rivno::inout(got.by_species, width, stride),
                          rivno::out(got.pairs, 2, count), rivno::out(got.names)),
                   [&loan](const double& id, double& one, std::span<double> by_cell,
                           std::span<double> by_species, std::span<std::complex<float>> pair,
                           std::string& name) {
                     loan.note(id);
                     one += id;
                     std::ranges::swap_ranges(by_cell, by_species);
                     pair[1] += std::complex<float>(float(id), 1);
                     name += std::to_string(id);
                   });
  EXPECT_TRUE(got == wanted);
  EXPECT_TRUE(loan.has_happened());
}

template <int Which>
struct CountedValue {
  static inline std::atomic<int> saved = 0;
  template <class Archive>
  void save(Archive& archive) const {
    ++saved;
    archive(value);
  }
  template <class Archive>
  void load(Archive& archive) {
    archive(value);
  }
  double value = 0;
};

TEST(Fields, SendOnlyInputsOutAndOutputsBackAndLeaveOwnCellsInPlace) {
  const ForcedLoan loan;
  const std::vector<double> ids = loan.ids(world_rank() == 0 ? 300 : 0);
  const std::vector<CountedValue<0>> inputs(ids.size());
  std::vector<CountedValue<1>> outputs(ids.size());
  CountedValue<0>::saved = CountedValue<1>::saved = 0;
  std::atomic<int> in_place = 0;
  std::atomic<int> computed = 0;
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1});
  runtime.for_each(
      fields(rivno::in(ids), rivno::in(inputs), rivno::out(outputs)),
      [&](const double& id, const CountedValue<0>& /*input*/, CountedValue<1>& output) {
        loan.note(id);
        ++computed;
        in_place += !ids.empty() && &output == &outputs[std::size_t(id)];
      });
  EXPECT_TRUE(loan.has_happened());
  if (runtime.is_root()) {
    EXPECT_EQ(in_place, computed);
    EXPECT_GE(CountedValue<0>::saved, 300 - computed);
    EXPECT_EQ(CountedValue<1>::saved, 0);
  } else {
    EXPECT_EQ(CountedValue<1>::saved, computed);
  }
}

TEST(Fields, ChangeAllOfAFinishedCellWhenALaterOneThrows) {
  rivno::Runtime runtime(MPI_COMM_SELF, {.threads = 1, .grain = 100});
  std::vector<double> plain = from_one(100);
  std::vector<double> strided = plain;
  expect_error(
      [&] {
        runtime.for_each(fields(rivno::inout(plain), rivno::inout(strided, 1, 100)),
                         [](double& one, std::span<double> other) {
                           if (one == 50) throw std::runtime_error("too stiff");
                           one = other[0] = 0;
                         });
      },
      {"cell 49 of rank 0", "too stiff"});
  EXPECT_EQ(plain[48], 0);
  EXPECT_EQ(strided, plain);
}

TEST(Fields, ThatDoNotFitAreAnErrorOnEveryRank) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const bool is_last = world_rank() == world_ranks() - 1;
  std::vector<double> one(10);
  std::vector<double> wide(30);
  const auto refused = [&](const auto& first, const auto& second, const std::string& words) {
    expect_error(
        [&] { runtime.for_each(fields(first, second), [](const double&, std::span<double>) {}); },
        {words});
  };
  const auto ten = rivno::in(one);
  const auto wide_up_to = [&](std::size_t length) {
    return std::span(wide).first(is_last ? length : 30);
  };
  refused(ten, rivno::out(wide_up_to(27), 3), "field 1 has 10 cells, and field 2 has 9");
  refused(ten, rivno::out(wide_up_to(29), 3), "29 values, which is no multiple of its width of 3");
  refused(ten, rivno::out(wide_up_to(29), 3, 10), "field 1 has 10 cells, and field 2 has 9");
  refused(ten, rivno::out(wide, 2, 10), "does not fit a width of 2 and a stride of 10");
  refused(ten, rivno::out(wide, 3, 0), "does not fit a width of 3 and a stride of 0");
  refused(ten, rivno::out(wide, 0), "a width of 0");
  refused(rivno::in(std::span(wide).last(10)), rivno::out(wide, 3),
          "fields 1 and 2 of for_each overlap");
  if (world_ranks() == 1) return;
  refused(ten, rivno::out(wide_up_to(20), is_last ? 2 : 3), "A size or width");
}

TEST(Fields, WithAnIndexAmongThemStayOnTheirRank) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const std::vector<std::int64_t> indices = support::numbers({0, runtime.is_root() ? 50 : 0});
  const std::vector<double> own = from_one(indices.size());
  std::vector<double> copies(own.size());
  runtime.for_each(fields(rivno::in(indices), rivno::inout(copies)),
                   [&own](std::int64_t i, double& copy) { support::nap(1e-3), copy += own.at(i); });
  EXPECT_EQ(copies, own);
}

TEST(Fields, WorkFromC) {
  const std::size_t count = uneven_cell_count();
  ForcedLoan loan;
  const std::vector<double> ids = loan.ids(count);
  std::vector<double> by_species = from_one(2 * count);
  std::vector<float> sums(count, 7);
  const auto n = std::int64_t(count);
  std::array<rivno_field, 3> list{{{RIVNO_IN, ids.data(), sizeof(double), n, 0, 0},
                                   {RIVNO_INOUT, by_species.data(), sizeof(double), 2 * n, 2, n},
                                   {RIVNO_OUT, sums.data(), sizeof(float), n, 0, 0}}};
  const auto body = [](void* const* values, void* data) {
    static_cast<ForcedLoan*>(data)->note(*static_cast<double*>(values[0]));
    auto* const pair = static_cast<double*>(values[1]);
    *static_cast<float*>(values[2]) += float(pair[0] + pair[1]);
    std::swap(pair[0], pair[1]);
    return 0;
  };
  const rivno_field_loop loop{"swap", body, &loan, 0, 0};
  rivno_runtime* runtime = nullptr;
  EXPECT_EQ(rivno_create(MPI_COMM_WORLD, nullptr, nullptr, &runtime), RIVNO_SUCCESS);
  EXPECT_EQ(rivno_for_each_fields(runtime, &loop, list.data(), 3), RIVNO_SUCCESS);
  EXPECT_TRUE(loan.has_happened());
  std::vector<double> wanted = from_one(2 * count);
  std::ranges::rotate(wanted, wanted.begin() + n);
  EXPECT_EQ(by_species, wanted);
  for (std::size_t i = 0; i < count; ++i) EXPECT_EQ(sums[i], wanted[i] + wanted[count + i]);

  const auto refused = [&](int field_count, const char* words) {
    EXPECT_EQ(rivno_for_each_fields(runtime, &loop, list.data(), field_count), RIVNO_ERROR);
    EXPECT_THAT(rivno_message(), testing::HasSubstr(words));
  };
  refused(0, "it has no fields");
  list[2].length -= world_rank() == 0 ? 1 : 0;
  refused(3, "field 1 has 1500 cells, and field 3 has 1499");
  list[2].access = 0;
  refused(3, "a field's access");
  rivno_destroy(runtime);
}

}  // namespace
