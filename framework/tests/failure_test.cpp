// A failure anywhere becomes one Error on every rank, and the Runtime goes on working.
#include <optional>

#include "support.hpp"

namespace {

using rivno::Interval;
using support::expect_error;

void expect_usable(rivno::Runtime& runtime) {
  EXPECT_EQ(runtime.run(support::Listing{}, Interval{0, 100}), support::numbers({0, 100}));
}

struct Faulty {
  std::string culprit;

  void trip(const char* operation, bool now = true) const {
    if (now && culprit == operation) throw std::domain_error("bad " + culprit);
  }
  [[nodiscard]] int compute(Interval piece) const {
    trip("compute", piece.end == 1000);
    return 1;
  }
  [[nodiscard]] int merge(int left, int right) const {
    trip("merge");
    return left + right;
  }
  [[nodiscard]] std::optional<std::pair<Interval, Interval>> split(Interval piece) const {
    trip("split", piece.end == 1000 && piece.size() < 10);
    return piece.split();
  }
};

TEST(Failure, OfEachOperatorReachesEveryRank) {
  for (const rivno::Balance balance : support::strategies) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = balance, .threads = 2, .grain = 1});
    for (const std::string culprit : {"compute", "merge", "split"}) {
      expect_error([&] { runtime.run(Faulty{culprit}, Interval{0, 1000}); },
                   {culprit + " threw on rank ", ": bad " + culprit});
      expect_usable(runtime);
    }
  }
}

TEST(Failure, NamesTheRankThePieceAndItsPath) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = rivno::Balance::none, .grain = 1});
  expect_error([&] { runtime.run(Faulty{"compute"}, Interval{984, 1000}); },
               {"compute threw on rank " + std::to_string(runtime.ranks() - 1) +
                " at piece [999, 1000), split path RRRR: bad compute"});
}

TEST(Failure, NeedNotBeAStandardException) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  expect_error(
      [&] {
        runtime.parallel_for({0, 9}, [](std::int64_t) { throw 7; }, {.external_effects = true});
      },
      {"not a std::exception"});
}

template <bool Throws>
struct BadlyPacked {
  template <class Archive>
  void save(Archive& archive) const {
    if (Throws) throw std::domain_error("cannot save");
    archive(1, 2);
  }
  template <class Archive>
  void load(Archive& archive) {
    archive(value);
  }
  int value = 0;
};

template <class R>
struct Makes {
  static R compute(Interval /*piece*/) { return {}; }
  static R merge(R left, R /*right*/) { return left; }
};

TEST(Failure, InSerialisationReachesEveryRank) {
  if (support::world_ranks() == 1) GTEST_SKIP() << "nothing travels";
  rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = rivno::Balance::none});
  for (const std::int64_t items : {1, 100}) {
    expect_error([&] { runtime.run(Makes<BadlyPacked<true>>{}, Interval{0, items}); },
                 {"serialize threw", "cannot save"});
  }
  expect_error([&] { runtime.run(Makes<BadlyPacked<false>>{}, Interval{0, 100}); },
               {"load does not read what save wrote"});
  expect_error([&] { runtime.from_root([] { return BadlyPacked<false>{}; }); },
               {"load does not read what save wrote"});
  expect_usable(runtime);
}

TEST(Failure, RanksThatDisagreeOnTheRunAreRefused) {
  if (support::world_ranks() == 1) GTEST_SKIP() << "one rank agrees with itself";
  for (const rivno::Balance balance : support::strategies) {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.balance = balance});
    const bool odd_one = runtime.rank() == runtime.ranks() / 2;
    for (const Interval other : {Interval{0, 0}, Interval{1, 1001}}) {
      expect_error([&] { runtime.run(Faulty{}, odd_one ? other : Interval{0, 1000}); },
                   {"different runs"});
    }
    const auto other_call = [&] {
      if (odd_one) {
        runtime.from_root([] { return 1; });
      } else {
        runtime.run(Faulty{}, Interval{0, 1000});
      }
    };
    expect_error(other_call, {"different runs"});
    expect_usable(runtime);
  }
}

TEST(Failure, ARunInsideComputeIsRefused) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const auto nested = [&](std::int64_t) { expect_usable(runtime); };
  expect_error([&] { runtime.parallel_for({0, 4}, nested, {.external_effects = true}); },
               {"inside compute"});
  expect_usable(runtime);
}

TEST(Failure, ARankThatLeavesEarlyFailsTheOthersRuns) {
  for (const int leaver : {0, support::world_ranks() - 1}) {
    auto runtime = std::make_unique<rivno::Runtime>(MPI_COMM_WORLD);
    expect_usable(*runtime);
    if (runtime->rank() == leaver) runtime.reset();
    for (int attempt = 0; runtime && attempt < 2; ++attempt) {
      expect_error([&] { expect_usable(*runtime); },
                   {"rank " + std::to_string(leaver) + " destroyed its Runtime"});
    }
    // The leaver must not be stuck in its destructor.
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

TEST(Failure, BadOptionsOfRank0ThrowOnEveryRank) {
  const int threads = support::world_rank() == 0 ? -3 : 1;
  expect_error([&] { const rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = threads}); },
               {"--threads cannot be '-3'"});
  expect_error([&] { const rivno::Runtime runtime(MPI_COMM_WORLD, {.report = "/no/such/r.json"}); },
               {"--report cannot write"});
}

TEST(Failure, MisusedRunOptionsAndBackendsAreNamed) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.backend = rivno::Backend::cuda});
  expect_error([&] { runtime.run(Faulty{}, Interval{0, 9}, {.alignment = 4}); }, {"alignment"});
  expect_error([&] { expect_usable(runtime); }, {"--backend=cuda cannot be used", "no GPU form"});
}

}  // namespace
