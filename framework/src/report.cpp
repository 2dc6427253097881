#include "report.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <rivno/error.hpp>

#include "record_json.hpp"

namespace rivno::detail {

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
  constexpr int report_version = 1;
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
    if (run.gpu_share() > 0) {
      text +=
          fmt::format("rivno: {}: GPUs computed {:.1f}% of the items, after {:.3g} s of start-up\n",
                      run.name, 100 * run.gpu_share(), run.startup_seconds);
    }
  }
  return text;
}

}  // namespace rivno::detail
