// rivno trace, against the matrices that the scenarios in traced.cpp must give.
#include <csignal>

#include "tool.hpp"

namespace {

using testing::HasSubstr;

class Tracer : public Tool {
 protected:
  Printed launch(int ranks, const std::string& arguments) {
    return shell("timeout 120 " RIVNO_MPIEXEC " -n " + std::to_string(ranks) +
                 " '" RIVNO_TOOL "' trace " + arguments);
  }

  void trace(int ranks, const std::string& scenarios) {
    const Printed printed = launch(ranks, "-o t.json -- '" RIVNO_TRACED "' " + scenarios);
    EXPECT_EQ(printed.status, 0) << printed.out;
    EXPECT_EQ(printed.err, "");
  }

  std::string matrix(const std::string& flags = "") {
    return rivno("flows t.json --csv " + flags).out;
  }

  /// The scenarios repeat each collective eight times, on items of four bytes.
  void expect_collectives(const std::string& scenario, const std::vector<std::vector<int>>& items) {
    trace(3, scenario);
    std::string expected;
    for (const std::vector<int>& row : items) {
      for (const int count : row) expected += std::to_string(8 * 4 * count) + ',';
      expected.back() = '\n';
    }
    EXPECT_EQ(matrix("--kinds=collective"), expected) << scenario;
    EXPECT_EQ(matrix("--kinds=point-to-point"), "0,0,0\n0,0,0\n0,0,0\n") << scenario;
  }
};

TEST_F(Tracer, CountsEveryModeOfSendOnceAndNoneThatFailsOrGoesNowhere) {
  trace(3, "sends");
  EXPECT_EQ(matrix(), "7,4095,120\n120,7,4095\n4095,120,7\n");
  EXPECT_EQ(matrix("--messages"), "1,12,3\n3,1,12\n12,3,1\n");
}

TEST_F(Tracer, CountsTheSendsOfMpi4) {
  if (shell("'" RIVNO_TRACED "'").out.find("new-sends") == std::string::npos) GTEST_SKIP();
  trace(2, "new-sends");
  EXPECT_EQ(matrix(), "0,4444\n44,0\n");
}

TEST_F(Tracer, FollowsHandlesThatAreFreedAndUsedAgain) {
  trace(3, "handles");
  EXPECT_EQ(matrix("--kinds=point-to-point"), "0,8,160\n0,0,0\n400,20,0\n");
  EXPECT_EQ(matrix("--kinds=collective"), "0,400,400\n0,0,0\n400,400,0\n");
  EXPECT_EQ(matrix(), "0,408,560\n0,0,0\n800,420,0\n");
  EXPECT_EQ(matrix("--messages"), "0,2,3\n0,0,0\n3,2,0\n");
}

TEST_F(Tracer, CountsRootedCollectives) {
  expect_collectives("rooted", {{0, 0, 1100}, {213, 0, 1133}, {300, 0, 0}});
  EXPECT_EQ(matrix("--messages"), "0,0,16\n32,0,40\n8,0,0\n");
}

TEST_F(Tracer, CountsReductions) {
  expect_collectives("reductions", {{0, 1231, 1331}, {1101, 0, 1331}, {1101, 1201, 0}});
}

TEST_F(Tracer, CountsAllToAllTheSameInPlace) {
  for (const char* scenario : {"all-to-all", "in-place"}) {
    expect_collectives(scenario, {{0, 115, 214}, {125, 0, 324}, {234, 334, 0}});
  }
}

TEST_F(Tracer, CountsNeighbourhoodsOfEachKind) {
  expect_collectives("neighbours", {{0, 527, 400}, {517, 0, 227}, {300, 217, 0}});
}

TEST_F(Tracer, CountsBetweenTwoGroups) {
  trace(4, "between-groups");
  EXPECT_EQ(matrix(), "0,0,12440,0\n0,0,12400,0\n4480,4404,0,4400\n0,0,12400,0\n");
}

TEST_F(Tracer, LosesNothingAmongThreads) {
  trace(1, "threads");
  EXPECT_EQ(matrix("--messages"), "40000\n");
  EXPECT_EQ(matrix(), "160000\n");
}

TEST_F(Tracer, SeesProfilingNamesAndWhatIsSentAsMpiEnds) {
  trace(2, "profiled farewell");
  EXPECT_EQ(matrix(), "8,12\n12,8\n");
}

TEST_F(Tracer, SaysWhenBytesWereSent) {
  trace(1, "pause");
  const auto rank = nlohmann::json::parse(read("t.json"))["ranks"][0];
  const std::vector<int> sent = rank["point_to_point"]["sent"];
  const auto first = std::ranges::find(sent, 40);
  const auto second = std::ranges::find(sent, 4000);
  ASSERT_NE(second, sent.end());
  EXPECT_EQ(std::ranges::count(sent, 0), std::ssize(sent) - 2);
  EXPECT_GE((second - first + 2) * rank["step_nanoseconds"].get<double>(), 1.2e9);
}

TEST_F(Tracer, PassesOnTheStatusAndWarnsOnceWithoutATrace) {
  std::ofstream(folder / "flows.json") << "old";
  const Printed printed = rivno("trace -- sh -c 'printf \"[%s]\" \"$@\"; exit 7' sh '' --help -o");
  EXPECT_EQ(printed.status, 7);
  EXPECT_EQ(printed.out, "[][--help][-o]");
  EXPECT_THAT(printed.err, HasSubstr("no trace was written"));
  EXPECT_EQ(std::ranges::count(launch(3, "true").err, '\n'), 1);
  EXPECT_EQ(read("flows.json"), "old");
  EXPECT_EQ(rivno("trace -- sh -c 'kill -USR2 $$' 2>/dev/null; echo $?").out,
            std::to_string(128 + SIGUSR2) + '\n');
}

TEST_F(Tracer, PassesOnASignal) {
  const std::string program =
      "trap \"exit 75\" USR1; kill -USR1 $PPID; while :; do sleep 0.01; done";
  EXPECT_EQ(rivno("trace -- sh -c '" + program + "'").status, 75);
}

TEST_F(Tracer, KeepsOtherPreloadsAndBringsNoMpiToOtherPrograms) {
  const Printed printed =
      shell("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=libm.so.6 LD_BIND_NOW=1 '" RIVNO_TOOL
            "' trace -- sh -c 'echo $LD_PRELOAD; cat /proc/self/maps'");
  EXPECT_EQ(printed.status, 0);
  EXPECT_THAT(printed.out, testing::StartsWith("libm.so.6:"));
  EXPECT_THAT(printed.out, testing::Not(testing::ContainsRegex("/libmpi|/libstdc")));
}

TEST_F(Tracer, FollowsAScriptThatChangesFolder) {
  const Printed printed =
      launch(2, "-o t.json -- sh -c 'cd / && \"" RIVNO_TRACED "\" farewell; :'");
  EXPECT_EQ(printed.err, "");
  EXPECT_EQ(matrix(), "0,12\n12,0\n");
}

TEST_F(Tracer, RefusesBeforeTheProgramWorks) {
  expect_refusal("trace", "missing PROGRAM");
  expect_refusal("trace -- ./absent", "cannot run './absent'");
  expect_refusal("trace -o . -- true", "not a regular file");
  std::ofstream(folder / "input") << "dear";
  expect_refusal("trace -o input -- cat --from=./input", "command line has it too");
  for (const char* arguments :
       {"--unknown -- true", "-o absent/t.json -- '" RIVNO_TRACED "' pause"}) {
    const Printed printed = launch(2, arguments);
    EXPECT_EQ(printed.status, 2);
    EXPECT_THAT(printed.err, HasSubstr("rivno: "));
    EXPECT_EQ(printed.err.find("rivno: "), printed.err.rfind("rivno: ")) << printed.err;
  }
}

}  // namespace
