#include "record.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "balancer/policy/choice_text.hpp"
#include "field.hpp"
#include "files.hpp"
#include "words.hpp"

namespace report {
namespace {

using files::Field;

constexpr std::size_t most_report_mebibytes = 256;
constexpr std::size_t most_workers_a_rank = 1 << 16;

Account read_account(const Field& owner) {
  const Field field = owner["account"];
  Account account{.available = field["available_seconds"].number(),
                  .foreign = owner["foreign_seconds"].number()};
  for (const Part& part : parts) account.*part.seconds = field[part.name].number();
  return account;
}

Rank read_rank(const Field& field, std::size_t ranks) {
  Rank rank;
  // GPUs are counted among these.
  rank.workers = field["threads"].index(most_workers_a_rank);
  rank.account = read_account(field);
  for (const Field& device : field["devices"].list()) {
    rank.devices.push_back({device["name"].text(), device["items"].number(), read_account(device)});
  }
  for (const Field& loans : field["borrowed_from"].list()) {
    const std::vector<Field> pair = loans.list(2, 2);
    rank.borrowed_from.emplace_back(pair[0].index(ranks), pair[1].number());
  }
  return rank;
}

void read_costs(const Field& field, Run& run) {
  const Field profile = field["cost_profile"];
  if (!profile.list().empty()) {
    for (const Field& range : profile.list(profile_ranges, profile_ranges)) {
      run.cost_profile.push_back(range.number());
    }
  }
  for (const Field& piece : field["longest_pieces"].list(0, most_long_pieces)) {
    const double to = piece["to"].number(1);
    run.longest_pieces.push_back(
        {piece["seconds"].number(), piece["items"].number(), piece["from"].number(to), to,
         piece["rank"].index(run.ranks.size()), piece["divisible"].boolean()});
  }
  std::ranges::stable_sort(run.longest_pieces, std::greater(), &LongPiece::seconds);
}

Run read_run(const Field& field) {
  Run run;
  run.name = field["name"].text();
  run.balance = field["balance"].text();
  run.sized = field["sized"].boolean();
  run.account = read_account(field);
  for (const auto& [name, member] : {std::pair{"count", &Run::count},
                                     {"seconds", &Run::seconds},
                                     {"quiet_seconds", &Run::quiet_seconds},
                                     {"startup_seconds", &Run::startup_seconds},
                                     {"gpu_share", &Run::gpu_share},
                                     {"items", &Run::items},
                                     {"pieces", &Run::pieces},
                                     {"messages", &Run::messages},
                                     {"steals", &Run::steals},
                                     {"bytes_moved", &Run::bytes_moved},
                                     {"load_balance", &Run::load_balance},
                                     {"communication_efficiency", &Run::communication_efficiency},
                                     {"parallel_efficiency", &Run::parallel_efficiency}}) {
    run.*member = field[name].number();
  }
  if (run.count < 1) throw field["count"].error("must be 1 or more");
  const std::vector<Field> ranks = field["per_rank"].list(1);
  for (const Field& rank : ranks) {
    run.ranks.push_back(read_rank(rank, ranks.size()));
    run.workers += run.ranks.back().workers;
  }
  if (run.workers == 0) throw field["per_rank"].error("has no worker");
  read_costs(field, run);
  return run;
}

std::map<std::string, std::string> read_options(const Field& field) {
  const int pieces = field["pieces"].index(rivno::detail::most_pieces + 1);
  std::map<std::string, std::string> options{
      {"pieces", pieces == 0 ? "auto" : std::to_string(pieces)},
      {"reproducible", field["reproducible"].boolean() ? "on" : "off"}};
  for (const char* name : {"balance", "presplit", "distribute", "grain", "transfer"}) {
    options[name] = field[name].text();
  }
  return options;
}

}  // namespace

double Report::seconds_in_runs() const {
  double sum = 0;
  for (const Run& run : runs) sum += run.seconds;
  return sum;
}

std::string Report::unfinished_in_words() const {
  if (unfinished_runs.empty()) return {};
  double sum = 0;
  for (const UnfinishedRun& run : unfinished_runs) sum += run.seconds;
  return "'" + unfinished_runs.front().name + (unfinished_runs.size() > 1 ? "' and others" : "'") +
         " took " + duration(sum) + ", and left no figures";
}

std::uint64_t Report::fixed_grain() const {
  const auto grain = rivno::detail::parse_grain(options.at("grain"));
  return grain && grain->rule == rivno::Grain::Rule::fixed ? grain->items : 0;
}

Report read_report(const std::string& path) {
  const nlohmann::json json = files::read_json(path, most_report_mebibytes);
  if (json.contains("run") && !json.contains("format")) {
    throw cli::UsageError("cannot use '" + path +
                          "': it is what --json prints; a report comes from --report=FILE");
  }
  files::check_format(json, path, "rivno-report", 1);
  const Field top(json, path);
  Report report;
  report.file = path;
  for (const Field& run : top["runs"].list()) report.runs.push_back(read_run(run));
  if (top.has("unfinished_runs")) {
    for (const Field& run : top["unfinished_runs"].list()) {
      report.unfinished_runs.push_back(
          {run["name"].text(), run["count"].number(), run["seconds"].number()});
    }
  }
  std::ranges::stable_sort(report.unfinished_runs, std::greater(), &UnfinishedRun::seconds);
  if (report.runs.empty() && report.unfinished_runs.empty())
    throw top["runs"].error("is empty, since the program made no run");
  report.program = top["program"].text();
  report.simulated = top.has("simulated") && top["simulated"].boolean();
  report.crowded = top["crowded"].boolean();
  report.seconds = top["seconds"].number();
  report.between_runs_seconds = top["between_runs_seconds"].number();
  report.options = read_options(top["options"]);
  for (const Field& region : top["regions"].list()) {
    report.regions.push_back({region["name"].text(), region["count"].number(),
                              region["seconds"].number(), region["rank"].number(),
                              region["holds_runs"].boolean()});
  }
  std::ranges::stable_sort(report.regions, std::greater(), &Region::seconds);
  std::ranges::stable_sort(report.runs, std::greater(), &Run::seconds);
  return report;
}

}  // namespace report
