// The record of a run, and the report that sums runs by name.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "support.hpp"

namespace {

TEST(Report, SumsRunsByNameAndKeepsNamesAsText) {
  const auto path = std::filesystem::temp_directory_path() / ("rivno-" + std::to_string(getpid()));
  const std::string awkward = "a \"step\"\n";
  {
    rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2, .report = path});
    for (int i = 0; i < 30; ++i) {
      runtime.parallel_for({0, 4}, [](std::int64_t) { support::nap(1e-4); }, {.name = awkward});
    }
    runtime.run(support::Listing{}, rivno::Interval{0, 10});
  }
  if (support::world_rank() > 0) return;
  const auto report = nlohmann::json::parse(std::ifstream(path));
  std::filesystem::remove(path);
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

}  // namespace
