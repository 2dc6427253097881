// Whom a thief asks, and when it stops asking.
#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <set>

#include "balancer/policy/lending.hpp"
#include "balancer/protocol/thief.hpp"
#include "model_links.hpp"

namespace rivno::detail {
namespace {

// Refuses every request until the thief has nothing more to say at this moment.
std::vector<Message> refuse_all(Thief& thief, double now) {
  std::vector<Message> all;
  Outbox outbox(0, 0);
  for (std::size_t seen = ~0ULL; std::exchange(seen, all.size()) != all.size();) {
    thief.advance(true, now, outbox);
    for (Message& message : outbox.take()) {
      if (message.kind == Kind::steal) thief.on_refusal(message.to);
      all.push_back(std::move(message));
    }
  }
  return all;
}

TEST(Victims, AreAskedNearestFirstAndThenLifelinesAreRegistered) {
  const int rank = 2 * 128 + 3 * 16 + 5;
  const VictimSelector victims(AddressOrder(declared_addresses({4, 8, 16})), rank);
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Thief thief({Balance::all_topo}, rank, victims, seed);
    const std::vector<Message> said = refuse_all(thief, 0);
    // Seven lifelines within the group of 128. The two that leave it fall to neighbours.
    ASSERT_EQ(said.size(), 4 + 7);
    EXPECT_NE(said[0].to, rank);
    EXPECT_EQ(said[0].to / 16, rank / 16);
    EXPECT_EQ(said[1].to / 16, rank / 16);
    EXPECT_NE(said[2].to / 16, rank / 16);
    EXPECT_EQ(said[2].to / 128, rank / 128);
    EXPECT_NE(said[3].to / 128, rank / 128);
    EXPECT_EQ(std::ranges::count(said, Kind::lifeline, &Message::kind), 7);
  }
}

TEST(Victims, AreSoughtFurtherOutAtEverySecondStealRound) {
  const VictimSelector victims(AddressOrder(declared_addresses({4, 8, 16})), 0);
  Thief thief({Balance::all_topo}, 0, victims, 1);
  std::vector<int> rings;
  for (int steal_round = 0; steal_round < 8; ++steal_round) {
    Outbox outbox(0, 0);
    thief.advance(true, 0, outbox);
    const int victim = outbox.take().at(0).to;
    thief.on_loan(victim);
    rings.push_back(int{victim >= 16} + int{victim >= 128});
  }
  EXPECT_THAT(rings, testing::ElementsAre(0, 1, 0, 2, 0, 1, 0, 2));
}

// Answers each probe with that many spare seconds, and returns the first plain request's victim.
int victim_after_probes(Thief& thief, const std::function<double(int)>& spare_seconds,
                        double answer_seconds, std::vector<int>& probed) {
  Outbox outbox(0, 0);
  for (double now = 0;; now += answer_seconds) {
    thief.advance(true, now, outbox);
    const Message said = std::move(outbox.take().at(0));
    if (!said.is_probe) return said.kind == Kind::steal ? said.to : -1;
    probed.push_back(said.to);
    thief.on_refusal(said.to, spare_seconds(said.to));
  }
}

TEST(Victims, AreComparedInAJobWithDataForAsLongAsThatPays) {
  const VictimSelector victims = VictimSelector::flat(64, 0);
  const auto doubling = [](int rank) { return std::exp2(rank); };
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    std::vector<int> probed;
    Thief thief({Balance::all}, 0, victims, seed, true);
    const int victim = victim_after_probes(thief, doubling, 0, probed);
    ASSERT_EQ(probed.size(), 16);
    EXPECT_EQ(victim, std::ranges::max(probed));

    probed.clear();
    thief.on_loan(victim);
    const int first = victim_after_probes(thief, [](int) { return 0.02; }, 1e-3, probed);
    EXPECT_THAT(probed, testing::ElementsAre(first));

    probed.clear();
    thief.on_loan(first);
    EXPECT_EQ(victim_after_probes(thief, [](int) { return 0.0; }, 0, probed), -1);
    EXPECT_EQ(probed.size(), 4);
  }
}

TEST(Lifelines, LeadFromEveryRankToRankZeroAndBack) {
  for (const std::vector<int>& hierarchy : std::vector<std::vector<int>>{
           {37}, {64, 2}, {7, 3}, {5, 16}, {33, 5}, {3, 5, 7}, {16, 4, 4}}) {
    const std::vector<Address> addresses = declared_addresses(hierarchy);
    std::set<int> fed{0};
    std::set<int> feeding{0};
    for (std::size_t before = 0;
         std::exchange(before, fed.size() + feeding.size()) < fed.size() + feeding.size();) {
      for (int rank = 0; rank < std::ssize(addresses); ++rank) {
        const VictimSelector victims(AddressOrder(addresses), rank);
        for (const int lifeline : victims.lifelines()) {
          if (fed.contains(lifeline)) fed.insert(rank);
          if (feeding.contains(rank)) feeding.insert(lifeline);
        }
      }
    }
    EXPECT_EQ(fed.size(), addresses.size()) << testing::PrintToString(hierarchy);
    EXPECT_EQ(feeding.size(), addresses.size()) << testing::PrintToString(hierarchy);
  }
}

TEST(Lifelines, InAnyGraphAreFewAndLeadFromEveryRankToEveryOther) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const int ranks = 1 + Random(seed).below(70);
    const Links links = model_links(ranks, seed);
    Links watched(ranks);
    Links waiters(ranks);
    for (int rank = 0; rank < ranks; ++rank) {
      watched[rank] = VictimSelector::along(links, rank).lifelines();
      for (const int other : watched[rank]) waiters[other].push_back(rank);
      ASSERT_LE(watched[rank].size(), 9) << seed;
      ASSERT_THAT(watched[rank], testing::Each(testing::Ne(rank)));
    }
    ASSERT_EQ(tour(watched, 0).size(), ranks) << seed;
    ASSERT_EQ(tour(waiters, 0).size(), ranks) << seed;
  }
}

TEST(Victims, InAGraphAreAskedByDistanceAndItsLinksAreLifelines) {
  Links path(13);
  for (int rank = 1; rank < 13; ++rank) {
    path[rank].push_back(rank - 1);
    path[rank - 1].push_back(rank);
  }
  const VictimSelector victims = VictimSelector::along(path, 5);
  EXPECT_THAT(victims.lifelines(),
              testing::UnorderedElementsAre(4, 6, testing::AnyOf(0, 10, 11, 12)));
  std::vector<std::set<int>> asked(4);
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Thief thief({Balance::all_topo}, 5, victims, seed);
    const std::vector<Message> said = refuse_all(thief, 0);
    ASSERT_EQ(said.size(), 4 + 3);
    for (int attempt = 0; attempt < 4; ++attempt) asked[attempt].insert(said[attempt].to);
  }
  EXPECT_EQ(asked,
            (std::vector<std::set<int>>{{4, 6}, {4, 6}, {1, 2, 3, 7, 8, 9}, {0, 10, 11, 12}}));
}

TEST(Victims, AreNearByAddressAndNotByRankNumber) {
  const VictimSelector victims(AddressOrder({{0, 0}, {1, 0}, {0, 1}, {1, 1}, {0, 0}, {1, 0}}), 0);
  Random random(1);
  ASSERT_EQ(victims.rings(), 3);
  EXPECT_EQ(victims.pick(0, random), 4);
  EXPECT_EQ(victims.pick(1, random), 2);
  EXPECT_EQ(victims.pick(2, random) % 2, 1);
}

TEST(Victims, AreSeldomAskedByAQuietThiefUntilOneMakesAnOffer) {
  const VictimSelector victims = VictimSelector::flat(64, 0);
  Thief thief({Balance::all}, 0, victims, 1);
  std::size_t messages = 0;
  for (int millisecond = 0; millisecond < 10'000; ++millisecond) {
    messages += refuse_all(thief, millisecond * 1e-3).size();
  }
  EXPECT_LT(messages, 70);
  thief.on_offer(8);
  EXPECT_EQ(refuse_all(thief, 10).at(0).to, 8);
}

TEST(Victims, ThatDoNotAnswerAreNotWaitedForLong) {
  const VictimSelector victims = VictimSelector::flat(64, 0);
  Thief thief({Balance::all}, 0, victims, 1);
  Outbox outbox(0, 0);
  thief.advance(true, 0, outbox);
  thief.advance(true, 1e-4, outbox);
  EXPECT_EQ(outbox.posted(), 1);
  thief.advance(true, 0.01, outbox);
  EXPECT_EQ(outbox.posted(), 2);
}

// Refuses a hungry thief until it has had two answers from other hosts, each after that long.
void time_the_link(Thief& thief, double round_trip_seconds) {
  Outbox outbox(0, 0);
  double now = 0;
  for (int far_answers = 0; far_answers < 2;) {
    thief.advance(true, now, outbox);
    const int victim = outbox.take().at(0).to;
    far_answers += victim >= 4 ? 1 : 0;
    now += victim >= 4 ? round_trip_seconds : 1e-5;
    thief.on_loan(victim);
    thief.note_time(now);
  }
}

TEST(SlowLink, IsFoundOnlyByAllTopoAndOnlyWhereAnswersTakeMilliseconds) {
  const VictimSelector victims(AddressOrder(declared_addresses({4, 4})), 0);
  const auto is_found = [&](Balance balance, double round_trip_seconds) {
    Thief thief({balance}, 0, victims, 1);
    time_the_link(thief, round_trip_seconds);
    return thief.has_slow_link();
  };
  EXPECT_TRUE(is_found(Balance::all_topo, 4e-3));
  EXPECT_FALSE(is_found(Balance::all_topo, 1e-3));
  EXPECT_FALSE(is_found(Balance::all, 4e-3));
}

TEST(SlowLink, MakesARankThatRunsLowAskOneFarRankAtATime) {
  const VictimSelector victims(AddressOrder(declared_addresses({4, 4})), 0);
  Thief thief({Balance::all_topo}, 0, victims, 1);
  time_the_link(thief, 4e-3);
  Outbox outbox(0, 0);
  thief.ask_ahead(1, 1, outbox);
  EXPECT_EQ(outbox.posted(), 0);
  thief.ask_ahead(0.02, 2, outbox);
  thief.ask_ahead(0.02, 2, outbox);
  ASSERT_EQ(outbox.posted(), 1);
  const int victim = outbox.take().at(0).to;
  EXPECT_GE(victim, 4);
  EXPECT_EQ(thief.speed_for(victim, {}).backlog_seconds, 0.02);
  EXPECT_EQ(thief.speed_for(1, {}).round_trip_seconds, 0);

  // If it runs out meanwhile, it does not wait for that answer.
  thief.advance(true, 2.001, outbox);
  EXPECT_EQ(outbox.posted(), 2);

  // One quick answer shows that the victims were slow, and not the link.
  thief.on_refusal(victim);
  thief.note_time(2.001);
  EXPECT_FALSE(thief.has_slow_link());
}

TEST(SlowLink, CarriesOverHalfOfALargeSurplusAndNothingOfASmallOne) {
  const auto share = [](double own_seconds, double backlog_seconds) {
    return share_over_slow_link(own_seconds,
                                {.round_trip_seconds = 5e-3, .backlog_seconds = backlog_seconds});
  };
  EXPECT_GT(share(1, 0), 0.55);
  EXPECT_LT(share(1, 0), 1);
  EXPECT_LT(share(0.06, 0.03), 0.4);
  EXPECT_EQ(share(0.03, 0.03), 0);
  EXPECT_EQ(share(4e-3, 0), 0);
}

TEST(SpanningTreeOfRanks, HasEachRankOnceUnderItsParent) {
  for (int ranks = 1; ranks < 300; ++ranks) {
    std::vector<int> parents(ranks);
    parents[0] = 1;
    for (int rank = 0; rank < ranks; ++rank) {
      for (const int child : SpanningTree(rank, ranks).children) {
        ++parents[child];
        ASSERT_EQ(SpanningTree(child, ranks).parent, rank);
      }
    }
    ASSERT_THAT(parents, testing::Each(1));
  }
}

TEST(Victims, RanksThatComputeNothingAreNeitherAskedNorLifelines) {
  const VictimSelector few = VictimSelector::among({0, 8, 16}, 16);
  Random random(1);
  for (int i = 0; i < 20; ++i) EXPECT_THAT(few.pick(0, random), testing::AnyOf(0, 8));
  EXPECT_THAT(few.lifelines(), testing::ElementsAre(0));
  EXPECT_EQ(few.after(16), 0);
}

TEST(Victims, AGpuAmongCpusAsksThemAllAtOnce) {
  EXPECT_EQ(thief_breadth({500, 0, true}, 16 * 500, 16), 1);
  EXPECT_EQ(thief_breadth({500, 0, false}, 507, 8), 1);
  const VictimSelector victims = VictimSelector::flat(8, 3);
  Thief thief({.breadth = thief_breadth({500, 0, true}, 507, 8)}, 3, victims, 1);
  Outbox outbox(0, 3);
  thief.advance(true, 0, outbox);
  std::vector<int> asked;
  for (const Message& message : outbox.take()) asked.push_back(message.to);
  EXPECT_THAT(asked, testing::UnorderedElementsAre(0, 1, 2, 4, 5, 6, 7));
}

}  // namespace
}  // namespace rivno::detail
