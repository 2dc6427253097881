// A checkpointed sweep whose inputs have grown at the end.
#include "sittings.hpp"

namespace {

class Extending : public testing::Test {
 protected:
  support::SharedPath path_;
  rivno::Options options_{.threads = 2, .checkpoint = path_.name, .resume = true};
};

TEST_F(Extending, AMapComputesOnlyItsNewRows) {
  std::atomic<std::int64_t> computed = 0;
  const auto launch = [&](rivno::Interval range) {
    computed = 0;
    std::vector<std::int64_t> rows;
    rivno::Runtime runtime(MPI_COMM_WORLD, options_);
    runtime.map(
        range, [&](std::int64_t i) { return ++computed, i; },
        [&](std::int64_t, std::int64_t row) { rows.push_back(row); }, {.fingerprint = "same"});
    EXPECT_EQ(rows, support::numbers(runtime.is_root() ? range : rivno::Interval{}));
    return support::world_sum(computed);
  };
  EXPECT_EQ(launch({5, 25}), 20);
  EXPECT_EQ(launch({5, 32}), 7);
  EXPECT_EQ(launch({5, 40}), 8);
  support::expect_error([&] { launch({5, 39}); }, {"its inputs differ"});
  support::expect_error([&] { launch({4, 41}); }, {"its inputs differ"});
  EXPECT_EQ(launch({5, 40}), 0);
}

TEST_F(Extending, StartsLaterRunsAfreshEvenIfAllNewRowsFail) {
  for (const std::int64_t count : {6, 9}) {
    rivno::Runtime runtime(MPI_COMM_WORLD, options_);
    const auto rows = runtime.try_transform({0, count}, [](std::int64_t i) {
      return i < 6 ? i : throw std::runtime_error("too stiff");
    });
    const auto length = [&rows](std::int64_t) { return std::ssize(rows); };
    EXPECT_EQ(runtime.reduce({0, 1}, std::int64_t{0}, length, {}, {.fingerprint = "same"}), count);
  }
}

}  // namespace
