// Reads the file of jobs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace farm {

/// Its command and copy identify it, since lines move when the file is edited.
struct Job {
  std::int64_t line = 0;
  /// 2 for the second line with this command, and so on.
  std::int64_t copy = 0;
  std::string command;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(line, copy, command);
  }
};

struct Counts {
  std::uint64_t succeeded = 0;
  std::uint64_t failed = 0;
};

/// Throws `cli::UsageError`.
std::vector<Job> read_jobs(const std::string& path);

}  // namespace farm
