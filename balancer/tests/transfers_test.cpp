// The decisions about data: estimates, timing, memory, buffer sets and where pieces start.
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "balancer/core/merge_table.hpp"
#include "balancer/partition/owner_computes.hpp"
#include "balancer/policy/buffer_sizing.hpp"
#include "balancer/policy/lending.hpp"
#include "balancer/policy/transfer_scheduler.hpp"
#include "model_problem.hpp"

namespace rivno::detail {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::uint64_t megabyte = 1'000'000;

TEST(LinkModel, FindsLatencyAndBandwidthAndFollowsAChange) {
  LinkModel link(TransferEstimate::linear);
  Random random(1);
  for (const double byte_seconds : {4e-9, 8e-9}) {
    for (int i = 0; i < 40; ++i) {
      const double bytes = 1e5 * (1 + random.below(40));
      link.record(bytes, 5e-3 + bytes * byte_seconds);
    }
    EXPECT_NEAR(link.latency_seconds(), 5e-3, 2e-4);
    EXPECT_NEAR(link.byte_seconds(), byte_seconds, 1e-10);
    EXPECT_LT(link.spread(), 0.02);
  }
}

TEST(LinkModel, TakesASlowTinyTransferForLatency) {
  LinkModel link(TransferEstimate::linear);
  for (const double bytes : {8, 16, 8}) link.record(bytes, bytes == 8 ? 1e-3 : 2e-3);
  EXPECT_LT(link.seconds(1e6), 5e-3);
}

TEST(LinkModel, ThePlainRulesScaleTheirSecondsAByte) {
  const auto after = [](TransferEstimate rule) {
    LinkModel link(rule);
    for (int i = 0; i < 10; ++i) link.record(100, i < 9 ? 1 : 11);
    return link.seconds(200);
  };
  EXPECT_DOUBLE_EQ(after(TransferEstimate::last), 22);
  EXPECT_DOUBLE_EQ(after(TransferEstimate::mean), 4);
  EXPECT_DOUBLE_EQ(after(TransferEstimate::ewma), 6);
}

// Its link has shown, without fail, that it takes a second a megabyte.
TransferScheduler practised(Transfer timing, std::uint64_t most_bytes) {
  TransferScheduler table(timing, TransferEstimate::linear, most_bytes, 1);
  for (int second = -100; second < 0; ++second) {
    const std::array id{table.add({megabyte, megabyte, 0})};
    table.pin(id);
    table.advance(second);
    table.complete(id[0], second + 1);
    table.unpin(id);
    table.drop(id[0]);
  }
  table.advance(0);
  return table;
}

TEST(TransferScheduler, DeferredStartsAtTheLastMomentThatTheQueueAllows) {
  TransferScheduler table = practised(Transfer::deferred, 100 * megabyte);
  const BufferId small = table.add({megabyte, megabyte, 0});
  table.expect(small, 10, 0);
  EXPECT_THAT(table.advance(0).start, IsEmpty());
  EXPECT_NEAR(table.next_due(), 9, 0.05);

  const BufferId large = table.add({5 * megabyte, 5 * megabyte, 0});
  table.expect(large, 11, 0);
  EXPECT_THAT(table.advance(0).start, IsEmpty());
  EXPECT_NEAR(table.next_due(), 5, 0.2);
  EXPECT_EQ(table.held_bytes(), 0);
  EXPECT_THAT(table.advance(table.next_due()).start, ElementsAre(small));
  EXPECT_NEAR(table.next_due(), 6, 0.2);
}

TEST(TransferScheduler, APieceThatRunsTakesTheMemoryOfTheOneNeededLast) {
  TransferScheduler table = practised(Transfer::eager, 2 * megabyte);
  std::array<BufferId, 3> ids{};
  for (int when = 10; BufferId & id : ids)
    table.expect(id = table.add({megabyte, 1, 0}), when++, 0);
  EXPECT_THAT(table.advance(0).start, ElementsAre(ids[0], ids[1]));
  EXPECT_TRUE(table.pin({&ids[2], 1}));
  EXPECT_THAT(table.advance(0).start, IsEmpty());
  table.complete(ids[0], 1);
  table.complete(ids[1], 1);
  const TransferScheduler::Orders orders = table.advance(1);
  EXPECT_THAT(orders.evict, ElementsAre(ids[1]));
  EXPECT_THAT(orders.start, ElementsAre(ids[2]));
  EXPECT_FALSE(table.pin({ids.data(), 2}));
}

// Workers pin pairs of buffers, while transfers land and bounce in any order.
TEST(TransferScheduler, NeverPassesTheCapAndServesEveryPin) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    TransferScheduler table(Transfer(seed % 4), TransferEstimate::linear, 100, 2);
    std::map<BufferId, std::uint64_t> sizes;
    std::array<std::vector<BufferId>, 3> wanted;
    std::array<bool, 3> pinned{};
    for (int i = 0; i < 60; ++i) {
      const std::uint64_t bytes = 1 + random.below(50);
      const BufferId id = table.add({bytes, bytes, random.below(2)});
      sizes[id] = bytes;
      wanted.at(i % 3).push_back(id);
      table.expect(id, 1e-3 * random.below(500), i % 3);
    }
    std::set<BufferId> in_memory;
    std::vector<BufferId> moving;
    for (int step = 0; step < 20'000 && !sizes.empty(); ++step) {
      const double now = 1e-3 * step;
      const TransferScheduler::Orders orders = table.advance(now);
      for (const BufferId id : orders.evict) in_memory.erase(id);
      for (const BufferId id : orders.forget) in_memory.erase(id), sizes.erase(id);
      for (const BufferId id : orders.start) in_memory.insert(id), moving.push_back(id);
      std::uint64_t held = 0;
      for (const BufferId id : in_memory) held += sizes.at(id);
      ASSERT_LE(held, 100);
      ASSERT_EQ(held, table.held_bytes());
      if (!moving.empty() && random.below(2) == 0) {
        const auto one = moving.begin() + random.below(int(moving.size()));
        random.below(5) == 0 ? table.retry_later(*one, now) : table.complete(*one, now);
        moving.erase(one);
      }
      const int worker = random.below(3);
      std::vector<BufferId>& list = wanted.at(worker);
      if (list.empty()) continue;
      const std::span ids = std::span(list).last(2);
      bool& has_pins = pinned.at(worker);
      has_pins = has_pins || table.pin(ids);
      if (!has_pins || !table.has_arrived(ids[0]) || !table.has_arrived(ids[1])) continue;
      table.unpin(ids);
      has_pins = false;
      for (const BufferId id : ids) table.drop(id);
      list.resize(list.size() - 2);
    }
    ASSERT_THAT(sizes, IsEmpty());
  }
}

TEST(BufferSets, FollowTheLinkTheCapAndTheShapeOfTheData) {
  const BufferSetLimits limits{.most_bytes = 1e9, .compute_items = 10, .least_bytes = 1e6};
  const auto streams = [](double bytes, const BufferSetLimits& within) {
    return should_halve(1000, {bytes, bytes}, {bytes / 2, bytes / 2}, {bytes / 2, bytes / 2},
                        within);
  };
  EXPECT_TRUE(streams(3e6, limits));
  EXPECT_FALSE(streams(1.5e6, limits));
  EXPECT_TRUE(streams(1.5e6, {.most_bytes = 1e9, .compute_items = 10}));
  EXPECT_TRUE(streams(1.5e6, {.most_bytes = 2e6, .compute_items = 5000, .least_bytes = 1e6}));
  // A tile of a matrix product, and a block with a shadow edge.
  EXPECT_FALSE(should_halve(1000, {4e7, 4e7}, {3e7, 3e7}, {3e7, 3e7}, limits));
  EXPECT_TRUE(should_halve(1000, {4e7, 1e4}, {2e7, 1e4}, {0, 0}, limits));
}

TEST(BufferSets, AThiefWeighsBytesAgainstWork) {
  EXPECT_FALSE(worth_lending_data(1'000'000'000, 1e-9, 8));
  EXPECT_TRUE(worth_lending_data(1'000'000, 1e-6, 8));
  EXPECT_FALSE(worth_lending_data(100, 1e-6, 8));
  EXPECT_DOUBLE_EQ(share_with_data(0.5, 1e-3, 1e3, 1e-8), 0.5);
  EXPECT_DOUBLE_EQ(share_with_data(0.5, 1e-3, 3e5, 1e-8), 0.25);
}

TEST(OwnerComputes, EachItemStartsWithItsDataAndTheResultsMeet) {
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    const int ranks = 2 + trial % 11;
    const std::uint64_t block = trial % 2 == 0 ? 1000 / ranks + 1 : 37;
    const ModelProblem problem(ModelProblem::Cuts(trial / 2 % 2), true, MergeMode::ordered);
    const FindHoldings find = [&](const Piece& piece) {
      Holdings holdings;
      const auto [begin, end] = piece.value.as<Items>();
      for (std::uint64_t i = begin; i < end; ++i) ++holdings[int(i / block % ranks)];
      return holdings;
    };
    MergeTable merge_table(problem.mode, 0);
    for (int rank = 0; rank < ranks; ++rank) {
      Piece root = problem.piece({0, 1000});
      Assignment assignment =
          assign_by_data(problem, root, find, std::vector(ranks, 1.0), rank).value_or(Assignment{});
      for (WorkRange& range : assignment.work) {
        Opaque result;
        for (const Piece& piece : range.pieces) {
          EXPECT_THAT(find(piece), ElementsAre(testing::Key(rank)));
          result = problem.merge(ModelProblem::compute(piece), std::move(result));
        }
        assignment.done.push_back({range.left, range.right, std::move(result)});
      }
      for (PartialResult& part : assignment.done) merge_table.settle(std::move(part));
      while (auto merge = merge_table.take_merge())
        merge_table.settle(std::move(*merge).run(problem));
      const std::optional<Opaque> whole = merge_table.take_whole();
      EXPECT_EQ(whole ? whole->as<Trace>().count : 0, rank == ranks - 1 ? 1000 : 0);
    }
  }
}

// Blocks of rows whose borders all lie equally deep in the split tree, as a stencil's do.
TEST(OwnerComputes, ResultsOfManyRanksMeetInFewRounds) {
  constexpr int ranks = 256;
  constexpr std::uint64_t block = 128;
  const ModelProblem problem(ModelProblem::Cuts(0), true, MergeMode::commutative);
  const FindHoldings find = [&](const Piece& piece) {
    Holdings holdings;
    const auto [begin, end] = piece.value.as<Items>();
    for (std::uint64_t part = begin / block; part * block < end; ++part)
      holdings[int(part)] =
          double(std::min(end, (part + 1) * block) - std::max(begin, part * block));
    return holdings;
  };
  std::vector<MergeTable> tables;
  std::map<int, std::vector<PartialResult>> arriving;
  for (int rank = 0; rank < ranks; ++rank) {
    tables.emplace_back(problem.mode, rank);
    Piece root = problem.piece({1, ranks * block - 1});
    Assignment own =
        assign_by_data(problem, root, find, std::vector(ranks, 1.0), rank).value_or(Assignment{});
    for (const WorkRange& range : own.work) own.done.push_back({range.left, range.right, {}});
    arriving[rank] = std::move(own.done);
  }
  int rounds = 0;
  for (; !arriving.empty(); ++rounds) {
    for (auto& [rank, partials] : std::exchange(arriving, {})) {
      for (PartialResult& partial : partials) tables[rank].settle(std::move(partial));
      for (auto& [home, outgoing] : tables[rank].take_outgoing())
        std::ranges::move(outgoing, std::back_inserter(arriving[home]));
    }
  }
  EXPECT_TRUE(tables.front().take_whole());
  EXPECT_LE(rounds, 8);
}

}  // namespace
}  // namespace rivno::detail
