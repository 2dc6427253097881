// What a rank tells its helper processes when it starts them.
#pragma once

#include <cstdint>
#include <string>

namespace farm {

struct Settings {
  std::string log_path;
  std::string log_heading;
  /// A name as the user gave it, and then its path on this host.
  std::string shell = "bash";
  std::int64_t retries = 0;
  /// 0 for none.
  double timeout_seconds = 0;
  std::int64_t max_output_bytes = 16 << 20;
  /// Under `rivno run`, which ends the ranks in order to resize the job, a helper whose rank has
  /// ended still logs the jobs that had finished.
  bool logs_after_rank = false;
};

}  // namespace farm
