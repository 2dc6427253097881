// Gathers the program's runs and the ranks' profiles, for `--stats`, `--report` and `--trace`.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <rivno/options.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "balancer/protocol/message.hpp"
#include "config/placement.hpp"
#include "name_limit.hpp"
#include "profiler.hpp"
#include "run_detail.hpp"
#include "trace.hpp"

namespace rivno::detail {

/// A run's table for `--stats`.
std::string stats_of(const RunRecord& run);

/// What follows the name of a run that ended in that way, such as " (failed)".
const char* ending_of(Failure::Kind kind);

/// On rank 0 only. Safe for all threads.
class Report {
 public:
  /// Throws Error now if a file could not be written later.
  explicit Report(const Options& options);

  /// Before any run.
  void begin(const Placement& placement, const TraceLimits& limits);
  /// A run or a batch has begun, unless one is open already. It stays open until the next `add`.
  void open_run(const std::string& name);
  /// It has ended with no record. With an ending, its time is reported.
  void close_run(const char* ending, Profiler& own);
  /// Runs are summed by name.
  void add(const RunRecord& run);
  void add_profiles(const std::string& name, const char* ending, bool sized,
                    const std::vector<RankRecord>& records);

  /// Writes what the options ask for, the first time. A failure is a warning, since the results
  /// stand.
  void finish(Profiler& own);

 private:
  struct Region {
    std::string name;
    int rank = 0;
    RegionTotal total;
  };

  struct OpenRun {
    std::string name;
    double began = 0;
  };
  struct Unfinished {
    std::uint64_t count = 0;
    double seconds = 0;
  };

  void add_of_rank(int rank, const RankProfile& profile);
  /// Each as the rank that spent the most in it saw it.
  [[nodiscard]] std::vector<Region> regions() const;
  [[nodiscard]] double between_runs(double seconds) const;
  [[nodiscard]] std::string json(double seconds);
  [[nodiscard]] std::string table(double seconds) const;

  const Options& options_;
  std::string report_path_;
  std::string trace_path_;
  bool crowded_ = false;
  std::mutex mutex_;
  NameLimit run_names_ = NameLimit::of_runs();
  NameLimit region_names_ = NameLimit::of_regions();
  std::vector<RunRecord> runs_;
  std::unordered_map<std::string, std::size_t> index_of_name_;
  std::unordered_map<std::string, RunDetail> details_;
  std::map<std::string, std::map<int, RegionTotal>> regions_;
  std::optional<Trace> trace_;
  std::optional<OpenRun> open_run_;
  /// Runs of which only the time is known.
  std::map<std::string, Unfinished> unfinished_;
  bool is_written_ = false;
};

}  // namespace rivno::detail
