// The records of submitted tasks. Their times overlap, so the time in which any was in flight is
// shared out by their work, and sums and efficiencies mean what they do for runs.
#pragma once

#include <map>
#include <rivno/run_record.hpp>
#include <string>
#include <vector>

#include "profile/name_limit.hpp"
#include "profile/progress.hpp"

namespace rivno::detail {

class BatchLog {
 public:
  /// `progress` is null where it is off.
  explicit BatchLog(Progress* progress) : progress_(progress) {}

  void note_submitted(double now);
  /// A record that counts no run is a failed task's.
  void note_ended(const RunRecord& record, double now);

  /// With nothing in flight: one record for each name since the last time.
  std::vector<RunRecord> take();

 private:
  Progress* progress_;
  // Since there was last nothing in flight.
  std::uint64_t submitted_ = 0;
  std::uint64_t ended_ = 0;
  double began_ = 0;

  double seconds_ = 0;
  NameLimit names_ = NameLimit::of_runs();
  std::vector<RunRecord> records_;
  std::map<std::string, std::size_t> index_of_name_;
};

}  // namespace rivno::detail
