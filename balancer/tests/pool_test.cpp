// How a rank's workers of set speeds share its pool, with no clock and no threads.

#include "balancer/pool/pool.hpp"

#include <gtest/gtest.h>

#include "model_problem.hpp"

namespace rivno::detail {
namespace {

class Sharing : public testing::Test, protected Pool::Host {
 protected:
  explicit Sharing(std::uint64_t item_bytes = 16)
      : work(ModelProblem::Cuts::halves, true, MergeMode::ordered, item_bytes) {}
  [[nodiscard]] double now() const final { return 1; }

  static constexpr int thread = 0;
  static constexpr int gpu = 1;

  /// `worker` holds all the items, and has begun on the first.
  void start(int worker, std::uint64_t items) {
    std::vector<Piece> mine;
    mine.push_back(work.piece({0, items}));
    Assignment assignment = own_assignment(std::move(mine), 0, 1);
    pool.seed(assignment);
    ASSERT_TRUE(pool.refill(worker));
    std::vector<Piece> parts;
    for (Piece piece = std::move(*pool.pop(worker).piece); work.split(piece, parts);
         piece = std::move(parts.front())) {
      pool.push(worker, std::span(parts).subspan(1), parts.front().right_order);
    }
  }

  ModelProblem work;
  JobShape shape{.steal_plan = {}, .slots = {{WorkerSlot::cpu, 1}, {0, 500}}, .has_gpus = true};
  Pool pool{work, shape, *this};
};

TEST_F(Sharing, ThreadsJoinAGpuInATreeOnceThatWouldHaveRepaidItsCost) {
  const ModelProblem tree(ModelProblem::Cuts::halves, false, MergeMode::commutative);
  const JobShape three{
      .steal_plan = {}, .slots = {{}, {}, {0, 500}}, .has_gpus = true, .gpu_starts_alone = true};
  Pool own(tree, three, *this);
  EXPECT_FALSE(own.stands_aside(0));
  own.throughput().record(0, 1000, 1e-3, 0);
  EXPECT_TRUE(own.stands_aside(0));
  EXPECT_FALSE(own.refill(1));
  EXPECT_FALSE(own.hungry());

  // The two threads have a tenth of the GPU's rate, so they save 40 ms in 0.4 s.
  own.throughput().record(2, 7'000'000, 0.35, 0);
  EXPECT_FALSE(own.has_work_for(1));
  own.throughput().record(2, 2'000'000, 0.1, 0);
  ASSERT_TRUE(own.has_work_for(1));
  EXPECT_FALSE(own.refill(1));
  EXPECT_TRUE(own.hungry());
  EXPECT_FALSE(own.has_work_for(1));
}

TEST_F(Sharing, AStealLeavesBothWithTheSameTime) {
  start(thread, 1'000'000);
  pool.throughput().record(thread, 1000, 1e-3, 1);
  pool.throughput().record(gpu, 9000, 1e-3, 100);
  ASSERT_TRUE(pool.refill(gpu));
  EXPECT_NEAR(double(pool.items_of(gpu)), 900'000, 30'000);
}

TEST_F(Sharing, AThreadTakesOnlyMillisecondsFromAGpu) {
  start(gpu, 1'000'000);
  pool.throughput().record(thread, 1000, 1e-3, 1);
  pool.throughput().record(gpu, 1000, 1e-3, 100);
  ASSERT_TRUE(pool.refill(thread));
  EXPECT_NEAR(double(pool.items_of(thread)), 4000, 1000);
}

TEST_F(Sharing, ADeviceTooSlowForWhatIsLeftGivesItUp) {
  start(gpu, 1000);
  pool.throughput().record(thread, 1000, 1e-3, 1);
  pool.throughput().record(gpu, 100, 0.5e-3, 100);
  EXPECT_FALSE(pool.stands_aside(gpu));
  EXPECT_LT(pool.fair_items(gpu, 999), 200);

  pool.throughput().record(gpu, 100, 50e-3, 100);
  EXPECT_FALSE(pool.stands_aside(gpu));
  pool.throughput().record(gpu, 100, 50e-3, 100);
  ASSERT_TRUE(pool.stands_aside(gpu));
  EXPECT_TRUE(pool.surrender(gpu));
  EXPECT_FALSE(pool.refill(gpu));
  EXPECT_TRUE(pool.refill(thread));
  EXPECT_EQ(pool.items_of(thread), 999);
}

TEST_F(Sharing, AThreadLeavesItsCoreToAFarFasterGpuWhichThenGoesOn) {
  start(thread, 2);
  pool.throughput().record(thread, 1, 1e-6, 1);
  for (int launch = 0; launch < 2; ++launch)
    pool.throughput().record(gpu, 1'000'000, 1e-3, 1'000'000);
  EXPECT_TRUE(pool.stands_aside(thread));
  EXPECT_FALSE(pool.stands_aside(gpu));
}

TEST_F(Sharing, ARankTooSlowForWhatIsLeftGetsNone) {
  start(gpu, 1000);
  pool.throughput().record(gpu, 1000, 1e-3, 100);
  EXPECT_TRUE(pool.lend({1, 10, false, 0.1}).empty());
  EXPECT_FALSE(pool.lend({1, 1e4, false, 1e-4}).empty());
}

class SharingLargeItems : public Sharing {
 protected:
  SharingLargeItems() : Sharing(1 << 20) {}
};

TEST_F(SharingLargeItems, AnotherRankGetsNoneThatCostMoreToSendThanToCompute) {
  start(thread, 1'000'000);
  pool.note_pace(thread, 1e-6, now());
  EXPECT_TRUE(pool.lend({}).empty());
  pool.note_pace(thread, 1e-2, now());
  EXPECT_FALSE(pool.lend({}).empty());
}

TEST_F(Sharing, TheQuickestToAnswerNeverStandsAside) {
  start(thread, 2);
  pool.throughput().record(thread, 1, 1, 1);
  for (int launch = 0; launch < 2; ++launch) pool.throughput().record(gpu, 10, 0.9, 100);
  EXPECT_TRUE(pool.stands_aside(thread));
  EXPECT_FALSE(pool.stands_aside(gpu));
}

}  // namespace
}  // namespace rivno::detail
