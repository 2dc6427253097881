// The outcome of running a job once.
#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace farm {

struct Output {
  std::string kept;
  /// The size of all the output, including what was not kept.
  std::uint64_t bytes = 0;
};

struct Attempt {
  /// The shell's, as `exit_status` gives it, or 128 + SIGKILL if the farm killed part of the job.
  int status = 0;
  bool timed_out = false;
  std::int64_t daemons_killed = 0;
  /// The exit statuses of the shell and of orphans, if they ended before the farm killed anything.
  std::set<int> exit_statuses;
  double seconds = 0;
  Output out;
  Output err;

  [[nodiscard]] bool succeeded() const { return status == 0; }
};

}  // namespace farm
