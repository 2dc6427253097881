// rivno report: its diagnosis, its page's data and its refusals. check-page tries the page itself.
#include "tool.hpp"

namespace {

using testing::HasSubstr;
using testing::Not;

// reports/ has the records of real runs with a planted cause, and the commands that made them.
class Reports : public Tool {
 protected:
  nlohmann::json stored(const std::string& name) {
    return nlohmann::json::parse(read(RIVNO_REPORTS "/" + name + ".json"));
  }

  nlohmann::json diagnosis(const std::string& file = "run.json") {
    const Printed printed = rivno("report --json " + file);
    EXPECT_EQ(printed.err, "");
    return nlohmann::json::parse(printed.out)["reports"][0];
  }

  nlohmann::json diagnosis_of(const nlohmann::json& report) {
    write("run.json", report.dump());
    return diagnosis();
  }

  static nlohmann::json region(const char* name, double seconds, int rank, bool holds_runs) {
    return {{"name", name},
            {"count", 1},
            {"seconds", seconds},
            {"rank", rank},
            {"holds_runs", holds_runs}};
  }

  nlohmann::json page_data() {
    const std::string page = read("run.html");
    const std::size_t begin = page.find('>', page.find("id=\"data\"")) + 1;
    return nlohmann::json::parse(page.substr(begin, page.find('<', begin) - begin));
  }

  void expect_refusal_with(const std::string& place, const nlohmann::json& value,
                           const std::string& cause) {
    nlohmann::json report = stored("healthy");
    report[nlohmann::json::json_pointer(place)] = value;
    write("run.json", report.dump());
    expect_refusal("report run.json", cause);
  }
};

TEST_F(Reports, ARunThatLeftNoFiguresIsNamed) {
  nlohmann::json report = stored("healthy");
  report["unfinished_runs"] = {{{"name", "solve (interrupted)"}, {"count", 1}, {"seconds", 3}}};
  EXPECT_THAT(diagnosis_of(report)["summary"].get<std::string>(),
              HasSubstr("'solve (interrupted)' took 3"));
  rivno("report run.json -o run.html");
  EXPECT_EQ(page_data()["reports"][0]["unfinished"][0]["seconds"], 3);
  report["runs"] = nlohmann::json::array();
  const nlohmann::json alone = diagnosis_of(report);
  EXPECT_EQ(alone["summary"],
            "No run finished: 'solve (interrupted)' took 3 s, and left no figures.");
  EXPECT_EQ(alone["healthy"], false);
  write("other.json", stored("healthy").dump());
  rivno("report run.json other.json -o run.html");
  EXPECT_EQ(page_data()["reports"][1]["comparison"][0], "run.json has no figures to compare.");
}

TEST_F(Reports, AFailedRunGetsNoRemedy) {
  nlohmann::json report = stored("no-balancing");
  report["runs"][0]["name"] = "solve (failed)";
  EXPECT_EQ(diagnosis_of(report)["findings"].size(), 0);
  EXPECT_EQ(diagnosis_of(report)["healthy"], false);
  report["runs"].push_back(stored("fine-grain")["runs"][0]);
  const nlohmann::json findings = diagnosis_of(report)["findings"];
  ASSERT_FALSE(findings.empty());
  for (const nlohmann::json& finding : findings) EXPECT_NE(finding["run"], "solve (failed)");
}

TEST_F(Reports, AnInterruptedRunIsNotCalledHealthy) {
  nlohmann::json report = stored("healthy");
  report["runs"][0]["name"] = "solve (interrupted)";
  EXPECT_THAT(diagnosis_of(report)["summary"].get<std::string>(),
              testing::StartsWith("The run 'solve (interrupted)' did not finish."));
}

TEST_F(Reports, EachPlantedCauseIsNamedFirst) {
  for (const auto& [cause, words] : std::map<std::string, std::string>{
           {"no-balancing", "Balancing was off"},
           {"indivisible-piece", "One piece that could not be split took"},
           {"fine-grain", "The grain is too fine"},
           {"slow-link", "link or disk is too slow"},
           {"foreign-load", "Other processes took the cores"}}) {
    const nlohmann::json found = diagnosis_of(stored(cause));
    EXPECT_EQ(found["healthy"], false) << cause;
    EXPECT_EQ(found["findings"][0]["cause"], cause);
    EXPECT_THAT(rivno("report run.json").out, HasSubstr(words));
  }
}

TEST_F(Reports, AHealthyRunIsCalledHealthy) {
  EXPECT_EQ(diagnosis_of(stored("healthy"))["findings"].size(), 0);
  EXPECT_THAT(rivno("report run.json").out, HasSubstr("run.json: Healthy"));
}

TEST_F(Reports, SerialWorkIsBlamedOnItsRegion) {
  nlohmann::json report = stored("healthy");
  report["between_runs_seconds"] = 10;
  report["regions"] = {region("all", 10, 0, true), region("mesh", 9, 0, false)};
  const nlohmann::json finding = diagnosis_of(report)["findings"][0];
  EXPECT_EQ(finding["cause"], "between-runs");
  EXPECT_THAT(finding["remedy"], HasSubstr("'mesh'"));
}

TEST_F(Reports, IdlingBehindALateRankIsBlamedOnThatRank) {
  nlohmann::json report = stored("healthy");
  nlohmann::json& run = report["runs"][0];
  const auto add = [](nlohmann::json& field, double more) { field = field.get<double>() + more; };
  for (const char* field : {"seconds", "quiet_seconds"}) add(run[field], 10);
  for (nlohmann::json& rank : run["per_rank"]) {
    const char* part = &rank == &run["per_rank"][1] ? "outside_seconds" : "idle_seconds";
    for (nlohmann::json* owner : {&rank, &run}) {
      for (const char* field : {part, "available_seconds"}) add((*owner)["account"][field], 10);
    }
  }
  report["regions"] = {region("load", 10, 1, false)};
  const nlohmann::json findings = diagnosis_of(report)["findings"];
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0]["cause"], "late-ranks");
  EXPECT_NEAR(findings[0]["lost_seconds"], 10, 0.1);
  EXPECT_THAT(findings[0]["remedy"], HasSubstr("'load'"));
}

TEST_F(Reports, ACauseIsSummedOverManyRuns) {
  nlohmann::json report = stored("no-balancing");
  const double once = diagnosis_of(report)["findings"][0]["lost_seconds"];
  report["runs"] = std::vector(40, report["runs"][0]);
  EXPECT_NEAR(diagnosis_of(report)["findings"][0]["lost_seconds"], 40 * once, 1e-3);
}

// The piece sleeps, so a busy machine can add other findings but not hide this one.
TEST_F(Reports, ALiveRunGoesFromItsFlagsToThePage) {
  ASSERT_EQ(
      shell("timeout 120 '" RIVNO_MPIEXEC "' -n 2 '" RIVNO_BIN "/rivno-synthetic' --threads=1 "
            "--wait=sleep --shape=spike --items=100 --item-seconds=0.01 --report=run.json "
            "--trace=trace.json")
          .status,
      0);
  ASSERT_EQ(rivno("report run.json --trace trace.json -o run.html").err, "");
  const nlohmann::json report = page_data()["reports"][0];
  EXPECT_THAT(report["findings"].dump(), HasSubstr("indivisible-piece"));
  const nlohmann::json& trace = report["trace"];
  double items = 0;
  for (const nlohmann::json& track : trace["tracks"]) {
    const std::vector<double> slices = track["slices"];
    for (std::size_t i = 0; i < slices.size(); i += 7) {
      if (trace["names"][int(slices[i + 3])] == "piece") items += slices[i + 6];
    }
  }
  EXPECT_EQ(items, 100);

  nlohmann::json lone = stored("foreign-load");
  lone["runs"][0]["per_rank"].erase(1);
  lone["runs"][0]["per_rank"][0]["borrowed_from"].clear();
  lone["runs"][0]["longest_pieces"].clear();
  write("lone.json", lone.dump());
  expect_refusal("report lone.json --trace trace.json -o run.html", "the trace of that launch");
  expect_refusal("report run.json --trace run.json -o run.html", "not 'rivno-trace'");
  expect_refusal("report run.json --trace trace.json -o trace.json", "it is an input too");
}

TEST_F(Reports, AStealKeepsBothItsEnds) {
  write("run.json", stored("healthy").dump());
  write("trace.json", R"({"otherData": {"format": "rivno-trace", "version": 1}, "traceEvents": [
      {"ph": "f", "id": 7, "pid": 0, "tid": 3, "ts": 25},
      {"ph": "s", "id": 8, "pid": 0, "tid": 3, "ts": 30},
      {"ph": "s", "id": 7, "pid": 1, "tid": 4, "ts": 20}]})");
  ASSERT_EQ(rivno("report run.json --trace trace.json -o run.html").err, "");
  EXPECT_EQ(page_data()["reports"][0]["trace"]["steals"], (nlohmann::json{1, 20, 0, 25}));
}

TEST_F(Reports, ALongPieceIsFoundThoughItsRankChangesFromRunToRun) {
  nlohmann::json report = stored("indivisible-piece");
  nlohmann::json& run = report["runs"][0];
  const nlohmann::json piece = run["longest_pieces"][0];
  run["longest_pieces"] = {piece, piece};
  for (nlohmann::json& half : run["longest_pieces"]) half["seconds"] = double(piece["seconds"]) / 2;
  run.merge_patch({{"count", 2},
                   {"load_balance", 1},
                   {"communication_efficiency", run["parallel_efficiency"]}});
  EXPECT_EQ(diagnosis_of(report)["findings"][0]["cause"], "indivisible-piece");
}

TEST_F(Reports, SeveralAreCompared) {
  write("a.json", stored("no-balancing").dump());
  write("b.json", stored("healthy").dump());
  const std::string said =
      nlohmann::json::parse(rivno("report --json a.json b.json").out)["reports"][1]["comparison"]
          .dump();
  EXPECT_THAT(said, HasSubstr("--balance=all-topo in place of none"));
  EXPECT_THAT(said, HasSubstr("1.68 times as fast. The largest change is in idling"));
}

TEST_F(Reports, AGpuIsCountedOnce) {
  nlohmann::json report = stored("fine-grain");
  report["runs"][0]["per_rank"][0]["gpus"] = 1;
  EXPECT_THAT(diagnosis_of(report)["summary"].dump(), HasSubstr("on 2 workers"));
}

TEST_F(Reports, NamesStayText) {
  const std::string name = "</script><b>&amp;{}";
  nlohmann::json report = stored("no-balancing");
  report["program"] = name;
  report["runs"][0]["name"] = name + "\x1b[2J\xc2\x9b";
  write("run.json", report.dump());
  EXPECT_THAT(rivno("report run.json -o run.html").out, HasSubstr(name + "?[2J?"));
  EXPECT_THAT(read("run.html"), Not(HasSubstr("<b>")));
  EXPECT_THAT(read("run.html"), HasSubstr("&lt;/script>&lt;b>&amp;amp;{}</title>"));
  EXPECT_EQ(page_data()["reports"][0]["program"], name);
}

TEST_F(Reports, AFileSavedOnWindowsGivesTheSameDiagnosis) {
  const nlohmann::json clean = diagnosis_of(stored("slow-link"));
  std::string text = "\xEF\xBB\xBF";
  for (const char letter : stored("slow-link").dump(1)) {
    text += letter == '\n' ? "\r\n" : std::string(1, letter);
  }
  write("run.json", text);
  EXPECT_EQ(diagnosis(), clean);
}

TEST_F(Reports, BadInputIsRefusedWithTheCause) {
  expect_refusal("report", "missing REPORT");
  expect_refusal("report run.json", "No such file");
  expect_refusal("report .", "Is a directory");
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"", "it is empty"},
           {"{\n\"format\": x}", "not valid JSON, at line 2"},
           {stored("healthy").dump().substr(0, 500), "cut short"},
           {std::string(100'000, '[') + std::string(100'000, ']'), "not a rivno-report file"},
           {R"({"result": 1, "run": {}})", "it is what --json prints"}}) {
    write("run.json", text);
    expect_refusal("report run.json", cause);
  }
  expect_refusal_with("/version", 2, "version 2 of rivno-report");
  expect_refusal_with("/runs", nlohmann::json::array(), "made no run");
  expect_refusal_with("/runs/0", {{"efficiency", 1}}, "runs[0].name is missing");
  expect_refusal_with("/runs/0/seconds", -1, "runs[0].seconds must be a number from 0");
  expect_refusal_with("/runs/0/cost_profile", {1, 2}, "must have 1024");
  expect_refusal_with("/runs/0/per_rank/1/borrowed_from", {{2, 1}}, "from 0 to 1");
}

TEST_F(Reports, NothingIsLostOnFailure) {
  const std::string report = stored("healthy").dump();
  write("run.json", report);
  write("run.html", "old");
  expect_refusal("report run.json --trace missing.json -o run.html", "missing.json");
  expect_refusal("report run.json -o ./run.json", "it is an input too");
  expect_refusal("report run.json -o no/run.html", "cannot write 'no/run.html'");
  EXPECT_EQ(read("run.json"), report);
  EXPECT_EQ(read("run.html"), "old");
}

}  // namespace
