// The report, which sums runs by name, and the trace.

#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "scratch_json.hpp"
#include "support.hpp"

namespace {

using support::scratch_file;
using support::take_json;

TEST(Report, SumsRunsByNameAndKeepsNamesAsText) {
  const auto path = scratch_file();
  const std::string awkward = "a \"step\"\n";
  {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2, .report = path});
    for (int i = 0; i < 30; ++i) {
      runtime.parallel_for({0, 4}, [](std::int64_t) { support::nap(1e-4); },
                           {.name = awkward, .external_effects = true});
    }
    runtime.run(support::Listing{}, rivno::Interval{0, 10});
  }
  if (support::world_rank() > 0) return;
  const auto report = take_json(path);
  EXPECT_EQ(report["version"], 1);
  EXPECT_EQ(report["runs"].size(), 2);
  EXPECT_EQ(report["runs"][1]["name"], "support::Listing");
  const auto& steps = report["runs"][0];
  EXPECT_EQ(steps["name"], awkward);
  EXPECT_EQ(steps["count"], 30);
  EXPECT_EQ(steps["pieces"], 120);
  EXPECT_EQ(steps["per_rank"].size(), support::world_ranks());
  double busy_seconds = 0;
  for (const auto& rank : steps["per_rank"]) busy_seconds += rank["busy_seconds"].get<double>();
  EXPECT_GE(busy_seconds, 120 * 1e-4);
  EXPECT_NEAR(steps["efficiency"].get<double>(),
              busy_seconds / (2 * support::world_ranks() * steps["seconds"].get<double>()), 1e-9);
}

TEST(Report, SumsTheNamesPastALimitUnderOne) {
  const auto path = scratch_file();
  {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1, .report = path});
    const rivno::Interval items{0, 2};
    for (int i = 0; i < 1010; ++i) const auto region = runtime.region(std::to_string(i));
    for (int i = 0; i < 210; ++i)
      runtime.run(support::Listing{}, items, {.name = std::to_string(i)});
    for (int i = 0; i < 300; ++i)
      runtime.submit(support::Listing{}, items, {.name = "task " + std::to_string(i)});
    runtime.run(support::Listing{}, items, {.name = "199"});
  }
  if (support::world_rank() > 0) return;
  const auto report = take_json(path);
  const auto& runs = report["runs"];
  EXPECT_EQ(runs.size(), 201);
  EXPECT_EQ(runs.at(199)["name"], "199");
  EXPECT_EQ(runs.at(199)["count"], 2);
  EXPECT_EQ(runs.back()["name"], "(other runs)");
  EXPECT_EQ(runs.back()["count"], 310);
  EXPECT_EQ(runs.back()["items"], 620);
  EXPECT_EQ(report["regions"].size(), 1001);
  EXPECT_EQ(report["regions"][0]["name"], "(other regions)");
  EXPECT_EQ(report["regions"][0]["count"], 10);
}

TEST(Report, ShowsWhereTheCostIsAndTheWorkBetweenRuns) {
  const auto path = scratch_file();
  {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1, .grain = 1, .report = path});
    for (int i = 0; i < 2; ++i) {
      const auto region = runtime.region("<prepare>");
      support::nap(0.01);
    }
    runtime.parallel_for({0, 64}, [](std::int64_t i) { support::nap(i == 48 ? 0.2 : 0); },
                         {.external_effects = true});
  }
  if (support::world_rank() > 0) return;
  auto report = take_json(path);
  EXPECT_EQ(report["regions"][0]["name"], "<prepare>");
  EXPECT_EQ(report["regions"][0]["count"], 2);
  EXPECT_GE(report["regions"][0]["seconds"], 0.02);
  EXPECT_EQ(report["regions"][0]["holds_runs"], false);
  EXPECT_GE(report["between_runs_seconds"], 0.02);
  auto& run = report["runs"][0];
  EXPECT_EQ(run["items"], 64);
  const auto costs = run["cost_profile"].get<std::vector<double>>();
  EXPECT_EQ(costs.size(), 1024);
  EXPECT_GE(std::reduce(&costs.at(768), &costs.at(784)), 0.2);
  EXPECT_THAT(run["longest_pieces"].dump(),
              testing::HasSubstr(R"("from":0.75,"items":1,"path":"RRLLLL")"));
  EXPECT_NEAR(run["load_balance"].get<double>() * run["communication_efficiency"].get<double>(),
              run["parallel_efficiency"].get<double>(), 1e-9);
  int loans = 0;
  for (const auto& rank : run["per_rank"]) {
    for (const auto& lender : rank["borrowed_from"]) loans += lender[1].get<int>();
  }
  EXPECT_EQ(loans, run["steals"]);
}

struct Timeline {
  explicit Timeline(const nlohmann::json& trace) {
    std::map<int, double> track_ends;
    for (const auto& event : trace["traceEvents"]) {
      if (event["ph"] == "s") tails[event["id"]] = event["ts"];
      if (event["ph"] == "f") {
        EXPECT_GT(event["ts"], tails.at(event["id"]));
      }
      if (event["ph"] != "X" || event["cat"] == "loan") continue;
      const double begin = event["ts"];
      EXPECT_GE(begin, track_ends[event["tid"]] - 1e-4) << event;
      track_ends[event["tid"]] = begin + event["dur"].get<double>();
      slices[event["cat"]].push_back(event);
    }
  }

  [[nodiscard]] std::int64_t sum(const std::string& kind, const char* field) {
    std::int64_t all = 0;
    for (const auto& slice : slices[kind]) all += slice["args"][field].get<std::int64_t>();
    return all;
  }

  std::map<std::string, std::vector<nlohmann::json>> slices;
  std::map<int, double> tails;
};

struct Totalling {
  rivno::Array<std::int64_t> values;

  void needs(rivno::Interval piece, rivno::Needs& needs) const { needs.reads(values, piece); }
  static std::uint64_t compute(rivno::Interval piece) { return piece.size(); }
  static std::uint64_t merge(std::uint64_t left, std::uint64_t right) { return left + right; }
};

TEST(Trace, HasEveryPieceStealAndTransferOnOneClock) {
  const auto path = scratch_file();
  const std::string awkward = "</script>\"\n\xff";
  const int ranks = support::world_ranks();
  std::uint64_t steals = 0;
  std::uint64_t bytes = 0;
  {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1, .trace = path});
    const auto region = runtime.region("all");
    runtime.run(support::Listing{{}, 100 * std::int64_t{ranks - 1}},
                rivno::Interval{0, 100L * ranks}, {.name = awkward});
    for (const auto& rank : runtime.last_run().per_rank) steals += rank.steals;
    runtime.run(Totalling{runtime.array<std::int64_t>(1000)}, rivno::Interval{0, 1000},
                {.idle_ranks = ranks > 1 ? std::vector{0} : std::vector<int>{}});
    for (const auto& rank : runtime.last_run().per_rank) {
      steals += rank.steals;
      bytes += rank.bytes_moved;
    }
  }
  if (support::world_rank() > 0) return;
  Timeline timeline(take_json(path));
  EXPECT_EQ(timeline.tails.size(), steals);
  EXPECT_EQ(timeline.sum("transfer", "bytes"), bytes);
  EXPECT_EQ(bytes > 0, ranks > 1);
  EXPECT_EQ(timeline.slices["region"].size(), 1);
  // No rank's piece lies outside the region that rank 0 had round the runs.
  const auto& region = timeline.slices["region"].at(0);
  std::int64_t items = 0;
  for (const auto& piece : timeline.slices["piece"]) {
    EXPECT_LT(piece["ts"], region["ts"].get<double>() + region["dur"].get<double>());
    if (piece["name"] == "</script>\"\n\uFFFD") items += piece["args"]["items"].get<std::int64_t>();
  }
  EXPECT_EQ(items, 100 * ranks);
}

TEST(Trace, StaysSmallAndLosesNoWork) {
  if (support::world_ranks() > 2) return;
  const auto path = scratch_file();
  constexpr std::int64_t items = 20'000;
  {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 1, .grain = 1, .trace = path});
    for (int i = 0; i < 3; ++i) runtime.submit(support::Listing{}, rivno::Interval{0, items});
  }
  if (support::world_rank() > 0) return;
  Timeline timeline(take_json(path));
  EXPECT_LE(timeline.slices["piece"].size(), 2048 * support::world_ranks());
  EXPECT_EQ(timeline.sum("piece", "items"), 3 * items);
}

TEST(Trace, RefusesAFileThatItCouldNotWrite) {
  const auto start = [](const std::string& report, const std::string& trace) {
    return
        [=] { const rivno::Runtime runtime(MPI_COMM_WORLD, {.report = report, .trace = trace}); };
  };
  support::expect_error(start("", "/no/such/folder/t.json"), {"--trace cannot write", "No such"});
  support::expect_error(start(scratch_file(), scratch_file()), {"is also the file of --report"});
  EXPECT_NO_THROW(start("/dev/null", "/dev/null")());
}

}  // namespace
