#include "command.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <rivno/balancer/choice_text.hpp>

#include "flags.hpp"
#include "isolation.hpp"

namespace simulator {
namespace {

using Json = nlohmann::ordered_json;
using balancer::RankRecord;

constexpr const char* introduction =
    R"(Runs Rivno's balancer on a simulated cluster, with one worker a rank, on a synthetic profile or a
UTS tree. The same flags give the same figures.

Example:
  rivno simulate --ranks=4096 --shape=cubic --seconds=10 --balance=all-topo --json

)";

template <class T>
T total(const Outcome& outcome, T RankRecord::* field) {
  T sum{};
  for (const RankRecord& record : outcome.records) sum += record.*field;
  return sum;
}

Json result_of(const Scenario& scenario, const Counts& counts) {
  if (scenario.tree.empty()) {
    return {{"items", counts.count}, {"nominal_seconds", counts.nominal_seconds}};
  }
  return {{"nodes", counts.count}, {"leaves", counts.leaves}, {"depth", counts.depth}};
}

Json run_of(const Scenario& scenario, const Outcome& outcome) {
  Json ranks = Json::array();
  for (const RankRecord& record : outcome.records) {
    ranks.push_back({{"threads", record.workers},
                     {"gpus", 0},
                     {"busy_seconds", record.busy_seconds},
                     {"pieces", record.pieces},
                     {"messages", record.messages},
                     {"steals", record.steals}});
  }
  return {{"simulated", true},
          {"seconds", outcome.seconds},
          {"ranks", scenario.ranks},
          {"balance", balancer::balance_names.at(std::size_t(scenario.plan.balance))},
          {"backend", "simulated"},
          {"efficiency", scenario.ideal_seconds / outcome.seconds},
          {"pieces", total(outcome, &RankRecord::pieces)},
          {"messages", total(outcome, &RankRecord::messages)},
          {"remote_messages", outcome.remote_messages},
          {"steals", total(outcome, &RankRecord::steals)},
          {"per_rank", std::move(ranks)}};
}

std::string describe(const Scenario& scenario, const Outcome& outcome, bool as_json) {
  const Json result = result_of(scenario, outcome.counts);
  const Json run = run_of(scenario, outcome);
  if (as_json) return Json{{"result", result}, {"run", run}}.dump() + '\n';
  std::string text;
  for (const auto& field : result.items()) text += field.key() + ": " + field.value().dump() + '\n';
  for (const std::string name : {"messages", "remote_messages", "steals"}) {
    text += name + ": " + run[name].dump() + '\n';
  }
  return text + fmt::format("simulated: {:.4g} s on {} rank{}, {}, efficiency {:.3f}\n",
                            outcome.seconds, scenario.ranks, scenario.ranks == 1 ? "" : "s",
                            run["balance"].get<std::string>(), run["efficiency"].get<double>());
}

void check_readable(const std::string& path) {
  if (!std::ifstream(path)) throw cli::UsageError(std::strerror(errno));
  if (std::filesystem::is_directory(path)) throw cli::UsageError("it is a folder");
}

}  // namespace

std::string command(const std::vector<std::string>& arguments) {
  cli::CommandLine line;
  const Scenario scenario = read_scenario(line, arguments);
  if (line.given("help")) return introduction + line.help();
  const auto run = [&] { return describe(scenario, simulate(scenario), line.given("json")); };
  if (!line.given("platform")) return run();
  try {
    check_readable(scenario.network.platform_file);
    return run_isolated(run);
  } catch (const cli::UsageError& error) {
    throw cli::UsageError(fmt::format("cannot use the platform file '{}': {}",
                                      scenario.network.platform_file, error.what()));
  }
}

}  // namespace simulator
