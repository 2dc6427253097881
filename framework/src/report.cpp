#include "report.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <rivno/error.hpp>

namespace rivno {
namespace {

using Json = nlohmann::ordered_json;

constexpr int report_version = 1;

template <class T>
T total(const RunRecord& run, T RunRecord::Rank::* field) {
  T sum{};
  for (const RunRecord::Rank& rank : run.per_rank) sum += rank.*field;
  return sum;
}

Json as_json(const RunRecord& run) {
  Json ranks = Json::array();
  for (const RunRecord::Rank& rank : run.per_rank) {
    ranks.push_back({{"threads", rank.threads},
                     {"gpus", rank.gpus},
                     {"busy_seconds", rank.busy_seconds},
                     {"pieces", rank.pieces},
                     {"messages", rank.messages},
                     {"steals", rank.steals}});
  }
  return {{"name", run.name},
          {"count", run.count},
          {"seconds", run.seconds},
          {"ranks", run.per_rank.size()},
          {"balance", run.balance},
          {"backend", run.backend},
          {"efficiency", run.efficiency()},
          {"pieces", total(run, &RunRecord::Rank::pieces)},
          {"messages", total(run, &RunRecord::Rank::messages)},
          {"steals", total(run, &RunRecord::Rank::steals)},
          {"per_rank", std::move(ranks)}};
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

double RunRecord::efficiency() const {
  const double available = total(*this, &Rank::threads) * seconds;
  return available > 0 ? total(*this, &Rank::busy_seconds) / available : 0;
}

std::string RunRecord::json() const { return dump(as_json(*this), -1); }

RunRecord& RunRecord::operator+=(const RunRecord& more) {
  const auto keep_if_same = [this](std::string& mine, const std::string& theirs) {
    mine = count == 0 || mine == theirs ? theirs : "mixed";
  };
  keep_if_same(name, more.name);
  keep_if_same(balance, more.balance);
  keep_if_same(backend, more.backend);
  count += more.count;
  seconds += more.seconds;
  per_rank.resize(std::max(per_rank.size(), more.per_rank.size()));
  for (std::size_t i = 0; i < more.per_rank.size(); ++i) {
    Rank& sum = per_rank[i];
    const Rank& part = more.per_rank[i];
    sum = {std::max(sum.threads, part.threads),  std::max(sum.gpus, part.gpus),
           sum.busy_seconds + part.busy_seconds, sum.pieces + part.pieces,
           sum.messages + part.messages,         sum.steals + part.steals};
  }
  return *this;
}

namespace detail {

Report::Report(const Options& options) : stats_(options.stats) {
  if (options.report.empty()) return;
  // Absolute, in case the program changes its directory. An earlier report stays until the end.
  path_ = std::filesystem::absolute(options.report);
  std::error_code ignored;
  const bool existed = std::filesystem::exists(std::filesystem::symlink_status(path_, ignored));
  if (!std::ofstream(path_, std::ios::app)) {
    throw Error(
        fmt::format("--report cannot write '{}': {}", options.report, std::strerror(errno)));
  }
  if (!existed) std::filesystem::remove(path_, ignored);
}

void Report::add(const RunRecord& run) {
  if (!stats_ && path_.empty()) return;
  const auto [entry, is_new] = index_of_name_.try_emplace(run.name, runs_.size());
  if (is_new) runs_.emplace_back();
  runs_[entry->second] += run;
}

void Report::finish() const {
  if (stats_) std::cerr << table();
  if (path_.empty()) return;
  if (!(std::ofstream(path_) << json() << '\n' << std::flush)) {
    std::cerr << fmt::format("rivno: warning: cannot write '{}': {}\n", path_,
                             std::strerror(errno));
  }
}

std::string Report::json() const {
  Json runs = Json::array();
  for (const RunRecord& run : runs_) runs.push_back(as_json(run));
  return dump({{"format", "rivno-report"}, {"version", report_version}, {"runs", runs}}, 2);
}

std::string Report::table() const {
  std::string text;
  for (const RunRecord& run : runs_) {
    text += fmt::format(
        "rivno: {}: {} run{}, {:.3g} s, efficiency {:.3f}; {} workers on {} ranks, {}, {}; {} "
        "pieces, {} steals, {} messages\n",
        run.name, run.count, run.count == 1 ? "" : "s", run.seconds, run.efficiency(),
        total(run, &RunRecord::Rank::threads), run.per_rank.size(), run.backend, run.balance,
        total(run, &RunRecord::Rank::pieces), total(run, &RunRecord::Rank::steals),
        total(run, &RunRecord::Rank::messages));
  }
  return text;
}

}  // namespace detail
}  // namespace rivno
