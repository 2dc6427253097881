#include "what_if.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "balancer/policy/choice_text.hpp"
#include "field.hpp"
#include "report/words.hpp"
#include "simulator/replay.hpp"
#include "text_file.hpp"

namespace simulator {
namespace {

cli::UsageError cannot_replay(const report::Report& report, const std::string& cause) {
  return cli::UsageError{fmt::format("cannot replay '{}': {}", report.file, cause)};
}

const report::Run& chosen_run(const report::Report& report, const std::string* name) {
  if (name == nullptr) return report.runs.front();
  const auto run = std::ranges::find(report.runs, files::printable(*name), &report::Run::name);
  if (run != report.runs.end()) return *run;
  constexpr std::size_t most_names = 8;
  std::vector<std::string> names;
  for (const report::Run& other : report.runs) {
    if (names.size() < most_names) names.push_back('\'' + other.name + '\'');
  }
  throw cannot_replay(report, fmt::format("it has no run '{}'; its longest are {}",
                                          files::printable(*name), fmt::join(names, ", ")));
}

void take_settings(const report::Report& report, const cli::CommandLine& line, Scenario& scenario) {
  const auto take = [&]<class T>(const std::string& name, T& field, const auto& parse) {
    if (line.given(name)) return;
    const auto value = parse(report.options.at(name));
    if (!value) {
      throw cannot_replay(report, fmt::format("its --{} is {}, which this rivno does not know",
                                              name, cli::shown(report.options.at(name))));
    }
    field = static_cast<T>(*value);
  };
  const auto one_of = [](std::span<const std::string_view> names) {
    return [names](std::string_view text) { return balancer::parse_name(text, names); };
  };
  take("balance", scenario.plan.balance, one_of(balancer::balance_names));
  take("presplit", scenario.plan.presplit, one_of(balancer::presplit_names));
  take("distribute", scenario.plan.distribute, one_of(balancer::distribute_names));
  take("transfer", scenario.data.transfer, one_of(balancer::transfer_names));
  take("grain", scenario.grain, balancer::parse_grain);
  take("pieces", scenario.plan.pieces, [](std::string_view text) {
    return balancer::parse_count_or_auto(text, balancer::most_pieces);
  });
}

std::vector<std::string> assumptions_of(const report::Report& report, const report::Run& run,
                                        const Scenario& scenario, const Replay& replay) {
  std::vector<std::string> list;
  if (const auto& pieces = run.longest_pieces;
      !pieces.empty() && pieces.front().divisible &&
      pieces.front().seconds > 0.1 * scenario.ideal_seconds) {
    list.push_back(fmt::format(
        "the longest piece, of {} and {}, {}", report::counted(pieces.front().items, "item"),
        report::duration(pieces.front().seconds),
        replay.has_lone_items() ? "owes its time to one item" : "has items of equal cost"));
  }
  if (run.cost_profile.empty()) {
    list.emplace_back(
        "the run has no cost profile, so all but its longest pieces are taken as even and freely "
        "divisible; for a tree that is a best case, and far too hopeful without stealing");
  }
  if (const report::Account& root = run.ranks.front().account;
      run.ranks.size() > 1 && root.merge > 0.75 * run.account.merge &&
      root.share(root.merge) > 0.25) {
    list.emplace_back("merges, or a map's sink, spread like the items, though rank 0 made most");
  }
  if (run.count > 1) {
    list.push_back(fmt::format(
        "this is one average run of {:.0f}, which learns nothing from the others", run.count));
  }
  if (run.bytes_moved > 0 && !scenario.has_data()) {
    list.push_back(fmt::format("data is free here, though the run moved {}; --item-bytes adds it",
                               report::byte_size(run.bytes_moved)));
  }
  if (run.workers > double(run.ranks.size())) {
    list.emplace_back("a simulated rank is one worker, though the recorded ranks had several");
  }
  if (run.account.foreign > 0.01 * run.account.useful()) {
    list.push_back(fmt::format("the machine is quiet, though foreign load took {} of the recording",
                               report::percent(run.account.share(run.account.foreign))));
  }
  if (report.fixed_grain() > 0 && scenario.grain.items != report.fixed_grain()) {
    list.emplace_back(
        "what compute and merge cost for each call stays with the items at any grain");
  }
  if (report.options.at("reproducible") == "on") {
    list.emplace_back("pieces are sized as without --reproducible");
  }
  return list;
}

}  // namespace

void take_recording(const std::string& path, const std::string* run_name,
                    const cli::CommandLine& line, Scenario& scenario) {
  const report::Report report = report::read_report(path);
  const report::Run& run = chosen_run(report, run_name);
  const std::string its_run = "its run '" + run.name + "' ";
  if (run.gpu_share > 0) {
    throw cannot_replay(report, its_run +
                                    "used a GPU, and the simulator has none; record it with "
                                    "--backend=tbb");
  }
  if (run.items / run.count > 0x1p62) throw cannot_replay(report, its_run + "has over 2^62 items");
  const auto replay = std::make_shared<const Replay>(run);
  const double work_seconds = replay->seconds(0, replay->items());
  if (run.items == 0 || !(work_seconds > 0)) throw cannot_replay(report, its_run + "did no work");

  if (!line.given("ranks")) scenario.ranks = int(std::min(run.workers, double(most_ranks)));
  scenario.items = replay->items();
  scenario.ideal_seconds = work_seconds / scenario.ranks;
  take_settings(report, line, scenario);
  // Under a fixed grain a piece's cost may be most of the run. It is steady enough to carry over.
  if (const auto grain = double(report.fixed_grain()); grain > 0 && !line.given("piece-seconds")) {
    const double overhead = run.account.overhead - run.startup_seconds * run.workers;
    scenario.costs.piece_seconds = std::clamp(
        run.account.own_share() * overhead / std::max(run.pieces, run.items / grain), 0.0, 1e-2);
  }
  scenario.recording = {report.program,
                        run.name,
                        run.seconds / run.count,
                        int(run.ranks.size()),
                        assumptions_of(report, run, scenario, *replay),
                        replay};
}

}  // namespace simulator
