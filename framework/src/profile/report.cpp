#include "report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <rivno/detail/archive.hpp>
#include <rivno/error.hpp>
#include <utility>

#include "balancer/policy/choice_text.hpp"
#include "base/clock.hpp"
#include "base/wording.hpp"
#include "files/paths.hpp"
#include "files/run_endings.hpp"

namespace rivno::detail {
namespace {

// Absolute, in case the program changes its directory. An earlier file stays until the end.
std::string writable_path(const char* flag, const std::string& given) {
  if (given.empty()) return {};
  if (const auto cause = why_unwritable(given)) {
    throw Error(fmt::format("--{} cannot write '{}': {}", flag, given, *cause));
  }
  return std::filesystem::absolute(given);
}

void write_or_warn(const std::string& path, const std::string& text) {
  if (std::ofstream(path) << text << '\n' << std::flush) return;
  std::cerr << fmt::format("rivno: warning: cannot write '{}': {}\n", path, std::strerror(errno));
}

Json json_of_options(const Options& options) {
  const auto name = [](const auto& names, auto value) { return names.at(std::size_t(value)); };
  return {{"balance", name(balance_names, options.balance)},
          {"presplit", name(presplit_names, options.presplit)},
          {"pieces", options.pieces},
          {"distribute", name(distribute_names, options.distribute)},
          {"grain", text_of(options.grain)},
          {"transfer", name(transfer_names, options.transfer)},
          {"reproducible", options.reproducible}};
}

// On many ranks fewer names keep the file well under the 256 MiB that `rivno report` reads.
std::size_t run_names_that_fit(const std::vector<int>& threads) {
  constexpr std::size_t file_bytes = 128 << 20;
  const std::size_t lenders = std::min(threads.size(), RunDetail::most_lenders);
  std::size_t name_bytes = 40 * cost_ranges;
  for (const std::size_t count : threads) name_bytes += 3000 + 60 * lenders + 140 * count;
  return std::clamp<std::size_t>(file_bytes / name_bytes, 2, NameLimit::most_run_names + 1) - 1;
}

}  // namespace

const char* ending_of(Failure::Kind kind) {
  if (kind == Failure::Kind::stopped) return run_endings::cut_short;
  return kind == Failure::Kind::suspended ? run_endings::interrupted : run_endings::failed;
}

Report::Report(const Options& options)
    : options_(options),
      report_path_(writable_path("report", options.report)),
      trace_path_(writable_path("trace", options.trace)) {}

void Report::begin(const Placement& placement, const TraceLimits& limits) {
  crowded_ = placement.crowded;
  if (!report_path_.empty()) run_names_ = NameLimit::of_runs(run_names_that_fit(placement.threads));
  if (!trace_path_.empty()) trace_.emplace(int(placement.threads.size()), limits);
}

void Report::open_run(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (!open_run_) open_run_ = {name, now_seconds()};
}

void Report::close_run(const char* ending, Profiler& own) {
  const std::lock_guard lock(mutex_);
  const std::optional<OpenRun> run = std::exchange(open_run_, std::nullopt);
  if (!run || ending == nullptr) return;
  const std::string name = run->name + ending;
  Unfinished& sum = unfinished_[run_names_.admit(name)];
  sum = {sum.count + 1, sum.seconds + now_seconds() - run->began};
  if (trace_) trace_->learn_name(name);
  own.note_run(hash_of_name(name), run->began);
}

void Report::add(const RunRecord& run) {
  if (!options_.stats && report_path_.empty() && trace_path_.empty()) return;
  const std::lock_guard lock(mutex_);
  open_run_.reset();
  if (!options_.stats && report_path_.empty()) return;
  const std::string& name = run_names_.admit(run.name);
  const auto [entry, is_new] = index_of_name_.try_emplace(name, runs_.size());
  if (is_new) runs_.emplace_back();
  (runs_[entry->second] += run).name = name;
}

void Report::add_profiles(const std::string& name, const char* ending, bool sized,
                          const std::vector<RankRecord>& records) {
  const std::string full_name = name + ending;
  const std::lock_guard lock(mutex_);
  for (const RankRecord& record : records) {
    if (record.profile.empty()) continue;
    RankProfile profile;
    Reader{record.profile}(profile);
    if (trace_) trace_->learn_name(name);
    add_of_rank(record.rank, profile);
    if (report_path_.empty()) continue;
    RunDetail& detail = details_[run_names_.admit(full_name)];
    detail.sized &= sized;
    detail.add(record.rank, profile);
  }
}

void Report::add_of_rank(int rank, const RankProfile& profile) {
  if (trace_) trace_->add(rank, profile);
  for (const auto& [name, more] : profile.regions) {
    RegionTotal& sum = regions_[region_names_.admit(name)][rank];
    sum = {sum.count + more.count, sum.seconds + more.seconds, sum.holds_runs || more.holds_runs};
  }
}

void Report::finish(Profiler& own) {
  close_run(ending_of(Failure::Kind::suspended), own);
  const double seconds = own.since_origin(now_seconds());
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_written_, true)) return;
  add_of_rank(0, own.take());
  if (options_.stats) std::cerr << table(seconds);
  if (!report_path_.empty()) write_or_warn(report_path_, json(seconds));
  if (trace_) write_or_warn(trace_path_, trace_->take_text());
}

std::vector<Report::Region> Report::regions() const {
  std::vector<Region> list;
  for (const auto& [name, ranks] : regions_) {
    const auto most =
        std::ranges::max_element(ranks, {}, [](const auto& rank) { return rank.second.seconds; });
    list.push_back({name, most->first, most->second});
  }
  return list;
}

double Report::between_runs(double seconds) const {
  for (const RunRecord& run : runs_) seconds -= run.seconds;
  for (const auto& [name, sum] : unfinished_) seconds -= sum.seconds;
  return std::max(seconds, 0.0);
}

std::string Report::json(double seconds) {
  constexpr int report_version = 1;
  Json runs = Json::array();
  for (const RunRecord& run : runs_) {
    runs.push_back(as_json(run));
    details_[run.name].add_to(runs.back());
  }
  Json unfinished = Json::array();
  for (const auto& [name, sum] : unfinished_)
    unfinished.push_back({{"name", name}, {"count", sum.count}, {"seconds", sum.seconds}});
  Json marked = Json::array();
  for (const auto& [name, rank, sum] : regions()) {
    marked.push_back({{"name", name},
                      {"count", sum.count},
                      {"seconds", sum.seconds},
                      {"rank", rank},
                      {"holds_runs", sum.holds_runs}});
  }
  return dump({{"format", "rivno-report"},
               {"version", report_version},
               {"program", program_invocation_short_name},
               {"seconds", seconds},
               {"between_runs_seconds", between_runs(seconds)},
               {"crowded", crowded_},
               {"options", json_of_options(options_)},
               {"regions", std::move(marked)},
               {"unfinished_runs", std::move(unfinished)},
               {"runs", std::move(runs)}},
              1);
}

std::string Report::table(double seconds) const {
  std::string text;
  for (const RunRecord& run : runs_) text += stats_of(run);
  for (const auto& [name, sum] : unfinished_) {
    text += fmt::format("rivno: {}: {}, {:.3g} s; its workers left no figures\n", shown_name(name),
                        counted(sum.count, "run"), sum.seconds);
  }
  text += fmt::format("rivno: {:.3g} s in all, {:.3g} s of it between runs\n", seconds,
                      between_runs(seconds));
  for (const auto& [name, rank, sum] : regions()) {
    text += fmt::format("  region {}: {:.3g} s on rank {}, entered {}\n", shown_name(name),
                        sum.seconds, rank, counted(sum.count, "time"));
  }
  return text;
}

}  // namespace rivno::detail
