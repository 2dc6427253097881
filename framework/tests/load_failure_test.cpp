// A value that one rank cannot receive or load fails the call on all, at whatever stage that is.
#include "planted_failures.hpp"
#include "support.hpp"

namespace {

using planted::Bulky;
using planted::Failure;
using support::expect_error;

constexpr std::size_t large_bytes = 2 << 20;

struct MakesBulky {
  std::size_t bytes = 0;

  [[nodiscard]] Bulky compute(rivno::Interval piece) const {
    return {std::int64_t(piece.size()), std::vector<char>(bytes)};
  }
  static Bulky merge(Bulky left, const Bulky& right) { return left.sum += right.sum, left; }
};

class LoadFailure : public testing::Test {
 protected:
  void SetUp() override {
    if (runtime.ranks() == 1) GTEST_SKIP() << "nothing travels";
  }

  /// Among them a leaf of the spanning tree, and with over five ranks one that has children.
  [[nodiscard]] std::vector<int> victims() const { return {1, runtime.ranks() / 2}; }

  template <class Call>
  void expect_failure(int victim, Failure::Of what, int number, const Call& call,
                      const std::vector<std::string>& parts) {
    {
      const Failure failure(what, runtime.rank() == victim ? number : 0);
      expect_error(call, parts);
    }
    EXPECT_EQ(runtime.run(MakesBulky{10}, rivno::Interval{0, 100}).sum, 100);
  }

  rivno::Runtime runtime{MPI_COMM_WORLD, {.balance = rivno::Balance::none, .threads = 1}};
};

TEST_F(LoadFailure, OfAWholeResultOnOneRankReachesAll) {
  for (const int victim : victims()) {
    for (const std::size_t bytes : {std::size_t{0}, large_bytes}) {
      const MakesBulky task{bytes};
      const rivno::Interval root{0, 1};
      const auto expect = [&](const auto& call) {
        expect_failure(victim, Failure::Of::load, 1, call,
                       {"threw on rank " + std::to_string(victim) + ": planted fault"});
      };
      expect([&] { runtime.from_root([&] { return task.compute(root); }); });
      expect([&] { runtime.run(task, root); });
      expect([&] { runtime.submit(task, root).get(); });
    }
  }
}

TEST_F(LoadFailure, ForLackOfMemorySaysWhereAndForHowManyBytes) {
  const auto share = [&] { runtime.from_root([] { return std::vector<char>(large_bytes); }); };
  for (const int victim : victims()) {
    const std::string place = "rank " + std::to_string(victim) + ": memory ran out while ";
    expect_failure(victim, Failure::Of::allocation, 1, share,
                   {place + "receiving a message of 2097"});
    expect_failure(victim, Failure::Of::allocation, 2, share,
                   {place + "unpacking a message of 2097"});
  }
  expect_failure(0, Failure::Of::allocation, 2, share,
                 {"on rank 0: memory ran out while making a buffer of 210"});
}

TEST_F(LoadFailure, OfAPartialResultReachesAll) {
  // Rank 0 makes no large value of its own.
  const auto run = [&] {
    runtime.run(MakesBulky{large_bytes}, rivno::Interval{0, 1}, {.idle_ranks = {0}});
  };
  expect_failure(0, Failure::Of::allocation, 1, run, {"rank 0: memory ran out while receiving"});
}

struct ThrowsForFingerprint : MakesBulky {
  [[nodiscard]] int fingerprint() const {
    if (support::world_rank() == 1) throw std::domain_error("no fingerprint");
    return int(bytes);
  }
};

TEST_F(LoadFailure, OfAFingerprintOnOneRankReachesAll) {
  const rivno::Interval root{0, 10};
  expect_error([&] { runtime.run(ThrowsForFingerprint{}, root); }, {"no fingerprint"});
  expect_error([&] { runtime.submit(ThrowsForFingerprint{}, root).get(); }, {"no fingerprint"});
}

}  // namespace
