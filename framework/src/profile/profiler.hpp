// Collects a rank's regions and trace events, under `--stats`, `--report` or `--trace`.
#pragma once

#include <atomic>
#include <mutex>
#include <rivno/options.hpp>

#include "rank_profile.hpp"

namespace rivno::detail {

/// Safe for all threads. Times are `now_seconds`.
class Profiler {
 public:
  /// `origin` is this rank's time when rank 0's Runtime began.
  Profiler(const Options& options, int rank, double origin, const TraceLimits& limits);

  [[nodiscard]] bool traces() const { return traces_; }
  [[nodiscard]] double since_origin(double time) const { return time - origin_; }
  [[nodiscard]] const TraceLimits& limits() const { return limits_; }

  // Each of these has just ended.
  void note_region(const std::string& name, double began);
  void note_transfer(double began, std::uint64_t bytes);
  void note_run(std::uint64_t name, double began);
  /// `lent_at` is since the origin.
  void note_loan(int lender, double lent_at);

  /// All that has been noted since the last time.
  RankProfile take();

 private:
  void add(TrackId::Kind track, Slice::Kind kind, double began, std::uint64_t name,
           std::uint64_t amount);

  bool traces_;
  int rank_;
  double origin_;
  TraceLimits limits_;
  std::atomic<double> last_run_ended_ = 0;
  std::mutex mutex_;
  std::map<std::string, RegionTotal> regions_;
  std::map<TrackId::Kind, Track> tracks_;
  Arrows arrows_;
};

}  // namespace rivno::detail
