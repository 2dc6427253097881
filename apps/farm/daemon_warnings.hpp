// Warns of jobs whose daemons the farm killed, since their status does not show it.
#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "jobs.hpp"

namespace farm {

class DaemonWarnings {
 public:
  /// `job` is an index into the list of jobs, which all ranks share. Any worker may call it.
  void add(std::int64_t job);

  /// Collective, once no job is running. Rank 0 names the first few jobs of all ranks on standard
  /// error, and counts the others.
  void print(const std::vector<Job>& jobs, const std::string& log_path) const;

 private:
  std::mutex mutex_;
  std::set<std::int64_t> own_jobs_;
};

}  // namespace farm
