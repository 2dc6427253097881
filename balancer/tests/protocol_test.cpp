// The protocol's safety and liveness under the seeded scheduler. A failure names its seed.
#include <gmock/gmock.h>

#include <array>

#include "model_links.hpp"
#include "scheduler.hpp"

namespace rivno::detail {
namespace {

using testing::Each;
using testing::SizeIs;

std::vector<Plan> allowed_plans() {
  std::vector<Plan> plans;
  for (std::size_t strategy = 0; strategy < strategies.size(); ++strategy) {
    const auto balance = static_cast<Balance>(strategy);
    for (const Presplit presplit : {Presplit::equal, Presplit::mixed}) {
      for (const Distribute rule : {Distribute::block, Distribute::cyclic, Distribute::weighted}) {
        if (!objection({balance, presplit, rule})) plans.push_back({balance, presplit, rule});
      }
    }
  }
  return plans;
}

// Consecutive seeds go through every allowed plan in every merge mode.
Scenario scenario_for(std::uint64_t seed, int most_ranks) {
  static const std::vector<Plan> plans = allowed_plans();
  Random random(seed);
  Scenario scenario;
  scenario.seed = seed;
  scenario.ranks = 1 + random.below(most_ranks);
  scenario.plan = plans[seed % plans.size()];
  scenario.plan.pieces = random.below(2) == 0 && most_ranks < 100 ? 0 : 2 + random.below(3);
  scenario.mode = static_cast<MergeMode>(seed / plans.size() % 3);
  scenario.cuts = static_cast<ModelProblem::Cuts>(random.below(4));
  scenario.sized = random.below(2) == 0;
  scenario.items = std::array{0, 1, 3, 40, 300, 700}[random.below(6)];
  scenario.jobs = 2;
  return scenario;
}

// Long enough for thieves to time the link.
Scenario over_slow_link(std::uint64_t seed) {
  Scenario scenario = scenario_for(seed, 20);
  if (seed % 4 > 0) scenario.plan = {};
  scenario.ranks += 1;
  scenario.sized = true;
  scenario.items = 6000;
  scenario.jobs = 1;
  scenario.latency_seconds = 1.5e-3;
  return scenario;
}

void expect_right(const Scenario& scenario, const Transcript::JobEnd& job) {
  ASSERT_THAT(job.endings, SizeIs(scenario.ranks));
  ASSERT_THAT(job.endings, Each(std::nullopt));
  ASSERT_THAT(job.visits, Each(1));
  ASSERT_EQ(job.records, scenario.short_seconds > 0 ? 0 : scenario.ranks);
  const Trace result = job.result.value_or(Trace{{}, ~0ULL, 0});
  ASSERT_EQ(result.count, scenario.items);
  if (scenario.mode == MergeMode::reproducible) {
    const ModelProblem problem(scenario.cuts, scenario.sized, scenario.mode);
    ASSERT_EQ(result.shape, problem.solve(problem.piece({0, scenario.items})).as<Trace>().shape);
  }
}

void expect_all_right(const Scenario& scenario, const Transcript& transcript) {
  SCOPED_TRACE("seed " + std::to_string(scenario.seed));
  ASSERT_TRUE(transcript.ended);
  for (const auto& job : transcript.jobs) expect_right(scenario, job);
  ASSERT_EQ(transcript.stranded, 0);
  ASSERT_FALSE(transcript.messages_left);
}

void expect_all_right(const Scenario& scenario) { expect_all_right(scenario, play(scenario)); }

TEST(Protocol, ComputesEachItemOnceMergesInOrderAndEnds) {
  for (std::uint64_t seed = 0; seed < 5000 && !HasFailure(); ++seed) {
    expect_all_right(scenario_for(seed, 12));
  }
}

TEST(Protocol, AsksAheadOverASlowLinkOnlyUnderAllTopoAndStaysRight) {
  std::uint64_t requests_ahead = 0;
  for (std::uint64_t seed = 0; seed < 120 && !HasFailure(); ++seed) {
    const Scenario scenario = over_slow_link(seed);
    const Transcript transcript = play(scenario);
    expect_all_right(scenario, transcript);
    requests_ahead += transcript.requests_ahead;
    if (scenario.plan.balance != Balance::all_topo) {
      ASSERT_EQ(transcript.requests_ahead, 0) << seed;
    }
  }
  EXPECT_GT(requests_ahead, 100);
}

// Each item that the snapshot has as open counts as computed once the other job has computed it.
void expect_resumable(const Scenario& first, const Snapshot& snapshot) {
  Scenario second = scenario_for(first.seed + 1000, 12);
  std::tie(second.mode, second.cuts, second.sized, second.items, second.jobs, second.resumes) =
      std::tuple(first.mode, first.cuts, first.sized, first.items, 1, &snapshot);
  std::vector<int> done(first.items, 1);
  for (const PackedPiece& piece : snapshot.pieces) {
    if (piece.done) continue;
    const Items open = ModelSerializer::unpack(piece).value.as<Items>();
    for (std::uint64_t item = open.begin; item < open.end; ++item) --done[item];
  }
  const auto last_done = std::find(done.rbegin(), done.rend(), 1);
  ASSERT_EQ(snapshot.best_done,
            last_done == done.rend() ? no_score : double(done.rend() - last_done - 1));

  Transcript::JobEnd job = play(second).jobs.front();
  std::ranges::transform(job.visits, done, job.visits.begin(), std::plus{});
  expect_right(second, job);
}

TEST(Protocol, SnapshotsOverASlowLinkResumeToTheSameResult) {
  for (std::uint64_t seed = 0; seed < 40 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Scenario scenario = over_slow_link(seed);
    scenario.takes_snapshots = true;
    const Transcript transcript = play(scenario);
    expect_right(scenario, transcript.jobs.front());
    if (!transcript.snapshots.empty()) expect_resumable(scenario, transcript.snapshots.back());
  }
}

TEST(Protocol, SnapshotsOfARunningJobResumeOnAnyRanksToTheSameResult) {
  std::size_t halfway = 0;
  for (std::uint64_t seed = 0; seed < 700 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Scenario scenario = scenario_for(seed, 12);
    scenario.jobs = 1;
    scenario.takes_snapshots = true;
    const Transcript transcript = play(scenario);
    expect_right(scenario, transcript.jobs.front());
    ASSERT_EQ(transcript.off_the_tree, 0);
    const std::vector<Snapshot>& all = transcript.snapshots;
    for (std::size_t i = 0; i < all.size(); i += 1 + all.size() / 3) {
      expect_resumable(scenario, all[i]);
      const auto done = std::ranges::count_if(all[i].pieces, &PackedPiece::done);
      halfway += done > 0 && done < std::ssize(all[i].pieces) ? 1 : 0;
    }
  }
  EXPECT_GT(halfway, 300);
}

TEST(Protocol, ShortRunsStartFromSharesAndEndWithNoRecords) {
  for (std::uint64_t seed = 0; seed < 600 && !HasFailure(); ++seed) {
    Scenario scenario = scenario_for(seed, 12);
    scenario.plan = {};
    scenario.mode = seed % 2 == 0 ? MergeMode::ordered : MergeMode::commutative;
    scenario.cuts = ModelProblem::Cuts::halves;
    scenario.sized = true;
    scenario.items = std::array{16, 300, 512, 700}[seed / 6 % 4];
    scenario.short_seconds = std::array{1e-6, 100e-6, 5e-3}[seed / 24 % 3];
    scenario.with_failures = seed % 5 == 0;
    if (!scenario.with_failures) {
      expect_all_right(scenario);
      continue;
    }
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Transcript transcript = play(scenario);
    ASSERT_THAT(transcript.jobs[0].endings, SizeIs(scenario.ranks));
    ASSERT_THAT(transcript.jobs[0].endings, Each(transcript.jobs[0].endings.front()));
    ASSERT_EQ(transcript.off_the_tree, 0);
    expect_right(scenario, transcript.jobs[1]);
  }
}

TEST(Protocol, DoesSoOnUpTo200Ranks) {
  for (std::uint64_t seed = 0; seed < 150 && !HasFailure(); ++seed) {
    Scenario scenario = scenario_for(seed, 200);
    if (seed % 10 == 0) scenario.ranks = 200;
    expect_all_right(scenario);
  }
}

TEST(Protocol, AFailureReachesEveryRankAlikeAndTheNextJobIsUnharmed) {
  int failed_jobs = 0;
  for (std::uint64_t seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Scenario scenario = scenario_for(seed, 24);
    scenario.with_failures = true;
    const Transcript transcript = play(scenario);
    ASSERT_TRUE(transcript.ended);
    const auto& endings = transcript.jobs[0].endings;
    ASSERT_THAT(endings, SizeIs(scenario.ranks));
    ASSERT_THAT(endings, Each(endings.front()));
    failed_jobs += endings.front() ? 1 : 0;
    expect_right(scenario, transcript.jobs[1]);
  }
  EXPECT_GT(failed_jobs, 500);
}

TEST(Protocol, ARankThatLeavesFailsTheNextJobOnAllOthersAndNoEarlierOne) {
  for (std::uint64_t seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Scenario scenario = scenario_for(seed, 24);
    const int leaver = Random(seed + 1).below(scenario.ranks);
    scenario.leaver = leaver;
    const Transcript transcript = play(scenario);
    ASSERT_TRUE(transcript.ended);
    expect_right(scenario, transcript.jobs[0]);
    ASSERT_THAT(transcript.jobs[1].endings, SizeIs(scenario.ranks - 1));
    ASSERT_THAT(
        transcript.jobs[1].endings,
        Each(testing::Optional(testing::StartsWith("rank " + std::to_string(leaver) + " "))));
  }
}

// So little room that ranks often fill it with different jobs.
Scenario batch_for(std::uint64_t seed) {
  Scenario scenario = scenario_for(seed, 10);
  scenario.jobs = 12;
  scenario.room = 1 + seed % 4;
  scenario.items = std::min<std::uint64_t>(scenario.items, 100);
  return scenario;
}

TEST(Protocol, ABatchEndsRightInItsRoomWhateverOrderItsJobsEndIn) {
  int overflowed = 0;
  for (std::uint64_t seed = 0; seed < 800 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Scenario scenario = batch_for(seed);
    const Transcript transcript = play(scenario);
    ASSERT_TRUE(transcript.ended);
    for (const auto& job : transcript.jobs) expect_right(scenario, job);
    ASSERT_EQ(transcript.untimely + transcript.stranded, 0);
    ASSERT_FALSE(transcript.messages_left);
    // The oldest job and an urgent one need no room.
    ASSERT_LE(transcript.most_open, scenario.room + 2);
    overflowed += transcript.most_open > scenario.room ? 1 : 0;
  }
  EXPECT_GT(overflowed, 100);
}

TEST(Protocol, AFailureOrALeaverHarmsNoOtherJobOfABatch) {
  for (std::uint64_t seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Scenario scenario = batch_for(seed);
    scenario.with_failures = true;
    scenario.leaver = Random(seed + 1).below(scenario.ranks);
    const Transcript transcript = play(scenario);
    ASSERT_TRUE(transcript.ended);
    ASSERT_THAT(transcript.jobs.front().endings, SizeIs(scenario.ranks));
    ASSERT_THAT(transcript.jobs.front().endings, Each(transcript.jobs.front().endings.front()));
    for (int job = 1; job + 1 < scenario.jobs; ++job) expect_right(scenario, transcript.jobs[job]);
    ASSERT_THAT(transcript.jobs.back().endings, SizeIs(scenario.ranks - 1));
    ASSERT_THAT(transcript.jobs.back().endings, Each(testing::Ne(std::nullopt)));
  }
}

TEST(Protocol, ABatchHidesItsJobsTailsAndSendsFewerMessagesThanOneByOne) {
  Scenario scenario;
  scenario.ranks = 16;
  scenario.cuts = ModelProblem::Cuts::lopsided;
  scenario.items = 400;
  scenario.jobs = 200;
  scenario.hostile = false;
  const Transcript one_by_one = play(scenario);
  scenario.room = AdmissionQueue::usual_room;
  const Transcript batch = play(scenario);
  ASSERT_TRUE(one_by_one.ended && batch.ended);
  EXPECT_LT(batch.seconds, 0.8 * one_by_one.seconds);
  EXPECT_LT(batch.messages, one_by_one.messages * 2 / 3);
}

Scenario lopsided_tree(Balance balance) {
  Scenario scenario;
  scenario.ranks = 200;
  scenario.plan = {balance, Presplit::equal, Distribute::block, 1};
  scenario.cuts = ModelProblem::Cuts::lopsided;
  scenario.sized = false;
  scenario.items = 100'000;
  scenario.hostile = false;
  return scenario;
}

TEST(Protocol, StealingSpreadsALopsidedTreeAndNoRankGetsMessagesFromAllOthers) {
  const double unbalanced_seconds = play(lopsided_tree(Balance::none)).seconds;
  for (const Balance balance : {Balance::all, Balance::all_topo}) {
    const Transcript transcript = play(lopsided_tree(balance));
    EXPECT_LT(transcript.seconds, unbalanced_seconds / 5);
    EXPECT_LT(transcript.most_senders, 150);
  }
}

TEST(Protocol, EndsRightAlongAnyConnectedGraph) {
  for (std::uint64_t seed = 0; seed < 300 && !HasFailure(); ++seed) {
    Scenario scenario = scenario_for(seed, seed % 20 == 0 ? 90 : 16);
    scenario.plan = {};
    scenario.links = model_links(scenario.ranks, seed / 3);
    expect_all_right(scenario);
  }
}

TEST(Protocol, SpreadsALopsidedTreeAlongAnyConnectedGraph) {
  Scenario scenario = lopsided_tree(Balance::all_topo);
  scenario.ranks = 100;
  scenario.items = 30'000;
  const double plain_seconds = play(scenario).seconds;
  for (std::uint64_t kind = 0; kind < kinds_of_links; ++kind) {
    scenario.links = model_links(scenario.ranks, kind);
    EXPECT_LT(play(scenario).seconds, 1.5 * plain_seconds) << kind;
  }
}

}  // namespace
}  // namespace rivno::detail
