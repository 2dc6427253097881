// What a repeated run starts from: its workers' shares, and its devices.
#include <gmock/gmock.h>

#include <cmath>

#include "balancer/partition/shares.hpp"
#include "balancer/policy/device_choice.hpp"
#include "model_problem.hpp"

namespace rivno::detail {
namespace {

/// Each worker's pieces, from right to left. Empty where the items are too few.
std::vector<std::vector<Piece>> pieces_of_workers(ShareRequest request, ShortRun run,
                                                  MergeMode mode, const Layout& layout = {}) {
  const auto make = [](std::uint64_t first, std::uint64_t size) {
    return Opaque::of(Items{first, first + size});
  };
  std::vector<std::vector<Piece>> all;
  for (; request.rank < request.ranks; ++request.rank) {
    for (const Share& share :
         shares_of_rank(request, run, mode, layout).value_or(std::vector<Share>{})) {
      all.push_back(pieces_of_share(share, request.items, make));
    }
  }
  return all;
}

/// The items at a path of the real split tree.
Items items_at(const ModelProblem& problem, std::uint64_t items, const Piece& wanted) {
  Piece piece = problem.piece({0, items});
  for (std::vector<Piece> parts;
       piece.path.depth() < wanted.path.depth() && problem.split(piece, parts);) {
    piece = std::move(parts[Extent::of(wanted.path).from < Extent::of(parts[1].path).from ? 0 : 1]);
  }
  return piece.value.as<Items>();
}

TEST(Shares, HoldEveryItemOnceInPiecesOfTheSplitTree) {
  for (std::uint64_t seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    const MergeMode mode = seed % 2 == 0 ? MergeMode::ordered : MergeMode::commutative;
    const ModelProblem problem{ModelProblem::Cuts::halves, true, mode};
    const ShareRequest request{std::uint64_t(1024 + random.below(3000)), 0, 2 + random.below(9),
                               1 + random.below(7)};
    Layout layout;
    for (int rank = 0; seed % 3 == 0 && rank <= request.ranks; ++rank)
      layout.push_back(std::pow(double(rank) / request.ranks, 6));
    std::vector<int> visits(request.items);
    std::uint64_t next = 0;
    for (const auto& pieces :
         pieces_of_workers(request, ShortRun(1e-6 * (1 + random.below(5000))), mode, layout)) {
      ASSERT_FALSE(pieces.empty());
      for (std::size_t i = pieces.size(); i-- > 0;) {
        const auto [begin, end] = pieces[i].value.as<Items>();
        ASSERT_EQ(end - begin, pieces[i].size);
        ASSERT_EQ(begin, items_at(problem, request.items, pieces[i]).begin);
        ASSERT_EQ(end, items_at(problem, request.items, pieces[i]).end);
        ASSERT_TRUE(mode == MergeMode::commutative || begin == std::exchange(next, end));
        for (std::uint64_t item = begin; item < end; ++item) ++visits[item];
      }
    }
    ASSERT_THAT(visits, testing::Each(1));
  }
}

TEST(Shares, DivideAHotSpotEvenlyWhereverItIs) {
  const auto workers = pieces_of_workers({4096, 0, 4, 4}, ShortRun(170e-6), MergeMode::commutative);
  ASSERT_EQ(workers.size(), 16);
  for (const std::uint64_t first : {0, 997, 3001}) {
    for (const std::vector<Piece>& pieces : workers) {
      std::uint64_t hot = 0;
      for (const Piece& piece : pieces) {
        const auto [begin, end] = piece.value.as<Items>();
        hot += std::clamp(end, first, first + 512) - std::clamp(begin, first, first + 512);
      }
      EXPECT_EQ(hot, 512 / 16);
    }
  }
}

/// After two runs on both kinds of device, each of which would take so long by itself.
DeviceRates learnt(double gpu_seconds, double thread_seconds) {
  DeviceRates rates;
  EXPECT_EQ(choose_devices(rates), Devices::both);
  rates.update({1e6, 1e6 / thread_seconds, 1}, Devices::both);
  EXPECT_EQ(choose_devices(rates), Devices::both);
  rates.update({1e6, 1e6 / thread_seconds, 1e6 / gpu_seconds}, Devices::both);
  return rates;
}

TEST(DeviceChoice, LeavesOutTheKindThatCannotHelp) {
  EXPECT_EQ(choose_devices(learnt(0.4e-3, 0.1)), Devices::gpus);
  EXPECT_EQ(choose_devices(learnt(1, 100)), Devices::gpus);
  EXPECT_EQ(choose_devices(learnt(20e-6, 1e-6)), Devices::threads);
  EXPECT_EQ(choose_devices(learnt(1, 5)), Devices::both);
}

TEST(DeviceChoice, TriesTheGpuAgainWhenTheItemsBecomeCostly) {
  DeviceRates rates = learnt(100e-6, 1e-6);
  rates.update({1e6, 1e12, 0}, Devices::threads);
  EXPECT_EQ(choose_devices(rates), Devices::threads);
  rates.update({1e6, 1e6, 0}, Devices::threads);
  EXPECT_EQ(choose_devices(rates), Devices::both);
}

TEST(DeviceChoice, TakesTheThreadsBackWhenTheItemsBecomeCostly) {
  DeviceRates rates = learnt(1e-3, 3e-3);
  rates.update({1e6, 0, 1e9}, Devices::gpus);
  EXPECT_EQ(choose_devices(rates), Devices::gpus);
  rates.update({1e6, 0, 1e6}, Devices::gpus);
  EXPECT_EQ(choose_devices(rates), Devices::both);
}

}  // namespace
}  // namespace rivno::detail
