#include "command.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "files.hpp"
#include "flags.hpp"
#include "isolation.hpp"
#include "record.hpp"

namespace simulator {
namespace {

constexpr const char* introduction =
    R"(Runs Rivno's balancer on a simulated cluster, with one worker a rank, on a synthetic profile, a
UTS tree or the recorded costs of a real run. The same flags give the same figures.

Example:
  rivno simulate --ranks=4096 --shape=cubic --seconds=10 --balance=all-topo --json
  rivno simulate --ranks=2 --items=400 --item-bytes=2M --data-on=0 --bandwidth=1.05e9
  rivno simulate --from=run.json --ranks=512 --balance=single --report=what-if.json

)";

Json result_of(const Scenario& scenario, const Counts& counts) {
  if (scenario.tree.empty()) {
    return {{"items", counts.count}, {"nominal_seconds", counts.nominal_seconds}};
  }
  return {{"nodes", counts.count}, {"leaves", counts.leaves}, {"depth", counts.depth}};
}

std::string describe(const Recording& recording) {
  std::string text =
      fmt::format("recorded: '{}', {:.4g} s on {} rank{}\n", recording.name, recording.seconds,
                  recording.ranks, recording.ranks == 1 ? "" : "s");
  for (const std::string& assumption : recording.assumptions) {
    text += "assumed: " + assumption + '\n';
  }
  return text;
}

std::string describe(const Scenario& scenario, const Outcome& outcome, bool as_json) {
  const Json result = result_of(scenario, outcome.counts);
  const Json run = run_of(scenario, outcome);
  if (as_json) {
    Json all{{"result", result}, {"run", run}};
    if (const auto& recording = scenario.recording) {
      all["recorded"] = {{"seconds", recording->seconds},
                         {"ranks", recording->ranks},
                         {"assumptions", recording->assumptions}};
    }
    return all.dump() + '\n';
  }
  std::string text;
  for (const auto& field : result.items()) text += field.key() + ": " + field.value().dump() + '\n';
  std::vector<std::string> names{"messages", "remote_messages", "message_hops", "steals"};
  if (scenario.has_data()) {
    names.insert(names.end(), {"io_wait_seconds", "peak_buffer_bytes", "bytes_moved"});
  }
  for (const std::string& name : names) text += name + ": " + run[name].dump() + '\n';
  if (scenario.recording) text += describe(*scenario.recording);
  return text + fmt::format("simulated: {:.4g} s on {} rank{}, {}, efficiency {:.3f}\n",
                            outcome.seconds, scenario.ranks, scenario.ranks == 1 ? "" : "s",
                            run["balance"].get<std::string>(), run["efficiency"].get<double>());
}

void check_readable(const std::string& path) {
  if (!std::ifstream(path)) throw cli::UsageError(std::strerror(errno));
  if (std::filesystem::is_directory(path)) throw cli::UsageError("it is a folder");
}

std::string run_on_platform(const std::string& path, const std::function<std::string()>& run) {
  try {
    check_readable(path);
    return run_isolated(run);
  } catch (const cli::UsageError& error) {
    throw cli::UsageError(fmt::format("cannot use the platform file '{}': {}", path, error.what()));
  }
}

}  // namespace

std::string command(const std::vector<std::string>& arguments) {
  cli::CommandLine line;
  Paths paths;
  const Scenario scenario = read_scenario(line, arguments, paths);
  if (line.given("help")) return introduction + line.help();
  // The answer may come from another process, so it is one text: a line for the report, and then
  // what is printed.
  const auto run = [&] {
    const Outcome outcome = simulate(scenario);
    return (line.given("report") ? report_of(scenario, outcome).dump() : "") + '\n' +
           describe(scenario, outcome, line.given("json"));
  };
  const std::string& platform = scenario.network.platform_file;
  files::check_outputs({paths.report}, {paths.recording, platform, scenario.network.topology_file});
  const std::string answer = line.given("platform") ? run_on_platform(platform, run) : run();
  const std::size_t report_bytes = answer.find('\n') + 1;
  if (line.given("report")) {
    files::write_whole(paths.report, std::string_view(answer).substr(0, report_bytes));
  }
  return answer.substr(report_bytes);
}

}  // namespace simulator
