#include "record.hpp"

#include <algorithm>
#include <map>

#include "balancer/policy/choice_text.hpp"
#include "report/record.hpp"
#include "simulator/halving.hpp"

namespace simulator {
namespace {

using balancer::RankRecord;

template <class T>
T total(const Outcome& outcome, T RankRecord::* field) {
  T sum{};
  for (const RankRecord& record : outcome.records) sum += record.*field;
  return sum;
}

std::uint64_t most(const Outcome& outcome, std::uint64_t RankLog::* field) {
  return (*std::ranges::max_element(outcome.logs, {}, field)).*field;
}

// There is no foreign load, and all ranks start at once.
report::Account account_of(const Outcome& outcome, const RankRecord& record) {
  if (record.workers == 0) return {};
  const RankLog& log = outcome.logs[record.rank];
  report::Account account{.available = outcome.seconds,
                          .compute = record.busy_seconds,
                          .communication = log.communication_seconds,
                          .data_wait = record.io_wait_seconds,
                          .idle = log.idle_seconds + outcome.seconds - log.closed_at};
  account.overhead =
      std::max(0.0, account.available - account.compute - account.transfer() - account.idle);
  return account;
}

/// For the account of that many workers, of which the busiest had `most_useful` seconds.
void add_figures(Json& owner, const report::Account& account, int workers, double most_useful) {
  Json parts{{"available_seconds", account.available}};
  for (const report::Part& part : report::parts) parts[part.name] = account.*part.seconds;
  owner["account"] = std::move(parts);
  owner["load_balance"] = most_useful > 0 ? account.useful() / workers / most_useful : 1;
  owner["communication_efficiency"] = account.share(most_useful * workers);
  owner["parallel_efficiency"] = account.share(account.useful());
  owner["foreign_seconds"] = 0.0;
}

Json rank_of(const RankRecord& record, const report::Account& account, std::uint64_t all_items) {
  Json devices = Json::array();
  if (record.workers > 0) {
    devices.push_back({{"name", "cpu"},
                       {"items", record.items},
                       {"share", double(record.items) / double(all_items)},
                       {"busy_seconds", record.busy_seconds}});
    add_figures(devices[0], account, 1, record.busy_seconds);
    devices[0]["workers"].push_back(
        {{"useful_seconds", record.busy_seconds}, {"foreign_seconds", 0.0}});
  }
  Json rank{{"threads", record.workers},
            {"gpus", 0},
            {"busy_seconds", record.busy_seconds},
            {"pieces", record.pieces},
            {"messages", record.messages},
            {"steals", record.steals},
            {"io_wait_seconds", record.io_wait_seconds},
            {"peak_buffer_bytes", record.peak_buffer_bytes},
            {"bytes_moved", record.bytes_moved},
            {"devices", std::move(devices)}};
  add_figures(rank, account, 1, record.busy_seconds);
  return rank;
}

Json piece_of(const Scenario& scenario, const TimedPiece& piece, int rank) {
  std::string path;
  const Branch root{0, scenario.tree.empty() ? scenario.items : 1};
  const Branch place = descend_to(root, double(piece.items), [&](const Branch& right) {
    path += piece.first_item >= right.first ? 'R' : 'L';
    return path.back() == 'R';
  });
  return {{"seconds", piece.seconds},
          {"items", piece.items},
          {"from", place.from},
          {"to", place.to},
          {"path", path},
          {"rank", rank},
          {"divisible", piece.items > 1}};
}

Json longest_pieces(const Scenario& scenario, const Outcome& outcome) {
  std::multimap<double, std::pair<TimedPiece, int>, std::greater<>> longest;
  for (int rank = 0; rank < scenario.ranks; ++rank) {
    for (const TimedPiece& piece : outcome.logs[rank].longest) {
      longest.emplace(piece.seconds, std::pair(piece, rank));
      if (longest.size() > report::most_long_pieces) longest.erase(std::prev(longest.end()));
    }
  }
  Json pieces = Json::array();
  for (const auto& [seconds, entry] : longest) {
    pieces.push_back(piece_of(scenario, entry.first, entry.second));
  }
  return pieces;
}

double transfer_error(const Outcome& outcome) {
  double sum = 0;
  std::uint64_t completions = 0;
  for (const RankLog& log : outcome.logs) {
    sum += log.transfer_error;
    completions += log.completions;
  }
  return completions > 0 ? sum / double(completions) : 0;
}

Json options_of(const Scenario& scenario) {
  const balancer::Plan& plan = scenario.plan;
  return {{"balance", balancer::balance_names.at(std::size_t(plan.balance))},
          {"presplit", balancer::presplit_names.at(std::size_t(plan.presplit))},
          {"pieces", plan.pieces},
          {"distribute", balancer::distribute_names.at(std::size_t(plan.distribute))},
          {"grain", balancer::text_of(scenario.grain)},
          {"transfer", balancer::transfer_names.at(std::size_t(scenario.data.transfer))},
          {"reproducible", false}};
}

}  // namespace

Json run_of(const Scenario& scenario, const Outcome& outcome) {
  const std::uint64_t items = total(outcome, &RankRecord::items);
  Json ranks = Json::array();
  std::uint64_t peak_buffer_bytes = 0;
  report::Account all{.available = outcome.seconds * scenario.workers()};
  double most_useful = 0;
  for (const RankRecord& record : outcome.records) {
    const report::Account account = account_of(outcome, record);
    for (const report::Part& part : report::parts) all.*part.seconds += account.*part.seconds;
    most_useful = std::max(most_useful, account.useful());
    ranks.push_back(rank_of(record, account, items));
    peak_buffer_bytes = std::max(peak_buffer_bytes, record.peak_buffer_bytes);
  }
  Json run{{"simulated", true},
           {"name", scenario.recording      ? scenario.recording->name
                    : scenario.tree.empty() ? scenario.spread.shape
                                            : scenario.tree},
           {"count", 1},
           {"seconds", outcome.seconds},
           {"startup_seconds", outcome.startup_seconds},
           {"ranks", scenario.ranks},
           {"balance", balancer::balance_names.at(std::size_t(scenario.plan.balance))},
           {"backend", "simulated"},
           {"efficiency", outcome.ideal_seconds / outcome.seconds},
           {"gpu_share", 0.0},
           {"pieces", total(outcome, &RankRecord::pieces)},
           {"messages", total(outcome, &RankRecord::messages)},
           {"remote_messages", outcome.remote_messages},
           {"message_hops", outcome.message_hops},
           {"most_received_messages", most(outcome, &RankLog::received_messages)},
           {"most_received_bytes", most(outcome, &RankLog::received_bytes)},
           {"steals", total(outcome, &RankRecord::steals)},
           {"io_wait_seconds", total(outcome, &RankRecord::io_wait_seconds)},
           {"peak_buffer_bytes", peak_buffer_bytes},
           {"bytes_moved", total(outcome, &RankRecord::bytes_moved)},
           {"transfer_error", transfer_error(outcome)},
           {"quiet_seconds", outcome.seconds}};
  add_figures(run, all, scenario.workers(), most_useful);
  run["per_rank"] = std::move(ranks);
  return run;
}

Json report_of(const Scenario& scenario, const Outcome& outcome) {
  Json run = run_of(scenario, outcome);
  run["sized"] = scenario.tree.empty();
  run["items"] = total(outcome, &RankRecord::items);
  run["cost_profile"] = outcome.cost_profile;
  run["longest_pieces"] = longest_pieces(scenario, outcome);
  for (int rank = 0; rank < scenario.ranks; ++rank) {
    run["per_rank"][rank]["borrowed_from"] = outcome.logs[rank].loans_by_lender;
  }
  Json whole{{"format", "rivno-report"},
             {"version", 1},
             {"simulated", true},
             {"program", scenario.recording ? scenario.recording->program : "rivno simulate"},
             {"seconds", outcome.seconds},
             {"between_runs_seconds", 0.0},
             {"crowded", false},
             {"options", options_of(scenario)},
             {"regions", Json::array()}};
  whole["runs"].push_back(std::move(run));
  return whole;
}

}  // namespace simulator
