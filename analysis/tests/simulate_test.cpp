// What rivno simulate answers and refuses. Simulated times are exact, so tests may rely on them.
#include "tool.hpp"

namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

// The workload itself fails a run in which two merged results are not neighbours.
TEST_F(Tool, EveryItemIsComputedOnceUnderEveryStrategy) {
  for (const std::string balance : {"all-topo", "all", "single-split", "single", "none"}) {
    for (const std::string flags :
         {"--ranks=1 --shape=spike", "--ranks=3 --shape=pareto --grain=7",
          "--ranks=37 --shape=scattered --presplit=mixed --distribute=weighted --grain=guided"}) {
      const std::string job = "--items=5003 --seconds=0.02 --balance=" + balance + " ";
      const Json done = simulate(job + flags);
      EXPECT_EQ(done["result"]["items"], 5003);
      double busy_seconds = 0;
      for (const Json& rank : done["run"]["per_rank"]) busy_seconds += double(rank["busy_seconds"]);
      EXPECT_NEAR(busy_seconds, 0.02 * double(done["run"]["ranks"]), 1e-9) << job << flags;
    }
  }
  EXPECT_EQ(simulate("--ranks=8 --items=1")["result"]["items"], 1);
}

TEST_F(Tool, TreesHaveTheirOfficialCounts) {
  EXPECT_EQ(simulate("--tree=T1 --ranks=64 --seconds=0.01")["result"],
            (Json{{"nodes", 4'130'071}, {"leaves", 3'305'118}, {"depth", 10}}));
  EXPECT_EQ(simulate("--tree=T3 --ranks=5 --seconds=40 --balance=single-split")["result"],
            (Json{{"nodes", 4'112'897}, {"leaves", 3'599'034}, {"depth", 1572}}));
}

TEST_F(Tool, TheRecordHasTheFieldsOfARealRun) {
  const Json run = simulate("--ranks=4 --items=4096 --balance=none --split-seconds=1e-3")["run"];
  EXPECT_NEAR(run.at("startup_seconds"), 2 * 1e-3, 1e-9);
  EXPECT_EQ(run.at("gpu_share"), 0);
  const Json& rank = run["per_rank"][3];
  const Json cpu{{"name", "cpu"},
                 {"items", 1024},
                 {"share", 0.25},
                 {"busy_seconds", rank["busy_seconds"]},
                 {"account", rank["account"]}};
  ASSERT_EQ(rank.at("devices").size(), 1);
  for (const auto& field : cpu.items())
    EXPECT_EQ(rank["devices"][0].at(field.key()), field.value());
}

TEST_F(Tool, NoRankOfALargeJobHearsFromManyOthers) {
  const std::string job = "--shape=cubic --seconds=0.002 ";
  const Json few = simulate(job + "--ranks=1024 --items=10240")["run"];
  const Json many = simulate(job + "--ranks=20000 --items=200000")["run"];
  for (const char* const figure : {"most_received_messages", "most_received_bytes"})
    EXPECT_LT(double(many[figure]), 2 * double(few[figure])) << figure;
  EXPECT_LT(double(many["startup_seconds"]), 1e-4);
}

TEST_F(Tool, TheSeedAloneDecidesTheFigures) {
  const std::string job = "--ranks=64 --shape=cubic --seconds=0.05 --flow-bytes=150 --seed=";
  EXPECT_EQ(simulate(job + "1"), simulate(job + "1"));
  EXPECT_NE(simulate(job + "1")["run"], simulate(job + "2")["run"]);
}

TEST_F(Tool, WithoutBalancingTheRunLastsAsLongAsItsWorstBlock) {
  const std::string job = "--ranks=4 --items=4096 --balance=none ";
  EXPECT_NEAR(figure("seconds", job + "--shape=cubic"), 4 * (1 - 81.0 / 256), 0.03);
  EXPECT_NEAR(figure("seconds", job + "--slow-ranks=2 --slowdown=4"), 3.25, 0.03);
  EXPECT_NEAR(figure("seconds", job + "--grain=1 --piece-seconds=1e-3"), 2.024, 0.03);
}

TEST_F(Tool, ARankInsideALongPieceLendsThroughItsProgressThread) {
  // Rank 1 starts with both costly items, of a second each.
  const double seconds = figure("seconds", "--ranks=2 --items=200 --shape=spike");
  EXPECT_GT(seconds, 1);
  EXPECT_LT(seconds, 1.02);
}

TEST_F(Tool, NearestFirstKeepsMessagesBelowTheTopAtLittleCost) {
  const std::string job = "--ranks=512 --hierarchy=8x8x8 --shape=cubic --items=5e5 --balance=";
  const Json near = simulate(job + "all-topo")["run"];
  const Json blind = simulate(job + "all")["run"];
  EXPECT_LT(double(near["remote_messages"]), 0.7 * double(blind["remote_messages"]));
  EXPECT_LT(double(near["messages"]), 2 * double(blind["messages"]));
  EXPECT_GT(near["efficiency"], 0.95);
}

// The result climbs to rank 0, the outcome goes down and the records come up: three trips.
TEST_F(Tool, MessagesTakeTheTimeOfTheirRoutes) {
  const std::string job = "--ranks=2 --items=2 --seconds=1e-6 --balance=none ";
  EXPECT_NEAR(figure("seconds", job + "--latency=0.5"), 1.5, 0.02);
  for (const std::string flows : {"--flow-bytes=0 ", "--flow-bytes=1e6 "}) {
    EXPECT_NEAR(figure("seconds", job + flows + "--link-latency=0.5"), 3, 0.03);
    EXPECT_NEAR(figure("seconds", job + flows + "--link-latency=0.5 --network=torus"), 1.5, 0.03);
  }
}

TEST_F(Tool, OnlyFlowsContendForLinks) {
  const std::string job = "--items=16 --seconds=1e-6 --balance=none --bandwidth=1e4 --flow-bytes=";
  EXPECT_GT(figure("seconds", job + "0"), 1.2 * figure("seconds", job + "1e6"));
}

TEST_F(Tool, APlatformFileGivesCoresSpeedsAndZones) {
  write_platform();
  const std::string job = "--platform=platform.xml --items=4096 --balance=none --ranks=";
  const Json run = simulate(job + "8")["run"];
  EXPECT_NEAR(run["per_rank"][3]["busy_seconds"], 2, 1e-9);
  EXPECT_NEAR(run["per_rank"][4]["busy_seconds"], 2.0 / 3, 1e-9);
  EXPECT_GT(run["remote_messages"], 0);
  EXPECT_LT(run["remote_messages"], run["messages"]);
  EXPECT_EQ(figure("remote_messages", job + "2"), 0);
}

TEST_F(Tool, ABadPlatformFileIsRefusedWithTheCause) {
  const std::string command = "simulate --ranks=8 --platform=platform.xml";
  expect_refusal(command, "'platform.xml': No such file");
  write_platform();
  expect_refusal("simulate --ranks=9 --platform=platform.xml", "8 cores, too few for --ranks=9");
  write_platform("<link ", "id=", "<lnk ");
  expect_refusal(command, "platform.xml:8");
  write_platform("<zoneRoute", "</zone>");
  expect_refusal(command, "route");
  write_platform("<cluster", "</zone>",
                 R"(<host id="a" core="4" speed="1f"/><host id="b" core="4" speed="1f"/>)");
  expect_refusal(command, "there is no route from");
  write_platform("50us", "\"", "-1s");
  expect_refusal(command, "link 'between' has a latency of -1 s");
}

TEST_F(Tool, BadUsageIsRefusedWithTheCause) {
  expect_refusal("simulate --rank=4", "unrecognised option '--rank=4'");
  expect_refusal("simulate --ranks=1e6", "from 1 to 131072");
  expect_refusal("simulate --ranks=20000 --network=torus", "the limit is 16384 ranks");
  expect_refusal("simulate --ranks=4096 --seconds=3600", "the limit is 1000000");
  expect_refusal("simulate --balance=best", "allowed: all-topo, all, single-split, single, none");
  expect_refusal("simulate --balance=single --distribute=cyclic", "makes no sense");
  expect_refusal("simulate --hierarchy=4x8", "declares 32 ranks, but the job has 16");
  expect_refusal("simulate --tree=T1 --shape=cubic", "--shape has no meaning with --tree");
  expect_refusal("simulate --slow-ranks=16", "the last rank is 15");
}

TEST_F(Tool, HelpHasAnExampleAndFiguresAreLabelled) {
  EXPECT_THAT(rivno("--help").out, HasSubstr("rivno simulate --ranks="));
  EXPECT_THAT(rivno("simulate --help").out, HasSubstr("rivno simulate --ranks="));
  EXPECT_THAT(rivno("simulate --items=16").out, HasSubstr("simulated: "));
  EXPECT_EQ(simulate("--items=16")["run"]["simulated"], true);
}

TEST_F(Tool, ThatKnowsASynthesisedNetworkSendsItsMessagesOverFewerLinks) {
  std::ofstream flows(folder / "flows.csv");
  for (int cell = 1; cell <= 48 * 48; ++cell) flows << cell % 7 << (cell % 48 == 0 ? '\n' : ',');
  flows.close();
  ASSERT_EQ(
      rivno("topology flows.csv --degree=3 --seconds=0 -o net.json --platform=net.xml").status, 0);
  const std::string job = "--ranks=48 --shape=cubic --seconds=0.1 --platform=net.xml";
  const auto plain = simulate(job)["run"];
  const auto guided = simulate(job + " --topology=net.json")["run"];
  const auto mean_hops = [](const auto& run) {
    return double(run["message_hops"]) / double(run["messages"]);
  };
  EXPECT_LT(mean_hops(guided), 0.8 * mean_hops(plain));
  EXPECT_GT(guided["efficiency"], 0.95 * double(plain["efficiency"]));
  expect_refusal("simulate --ranks=8 --topology=net.json", "it has 48 nodes, but the job has 8");
}

TEST_F(Tool, TakesItsLevelsFromSlurmsSwitches) {
  std::ofstream(folder / "topology.conf")
      << "SwitchName=a Nodes=rank-[0-7]\nSwitchName=b Nodes=rank-[8-15]\n";
  const std::string job = "--ranks=16 --shape=cubic --seconds=0.1";
  EXPECT_EQ(figure("remote_messages", job), 0);
  EXPECT_THAT(figure("remote_messages", job + " --topology=topology.conf"),
              testing::AllOf(testing::Gt(0), testing::Lt(figure("messages", job) / 2)));
}

}  // namespace
