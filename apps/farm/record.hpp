// The log's format: a heading, then one JSON object a line. docs/farm.md has the fields.
#pragma once

#include <cstdint>
#include <istream>
#include <map>
#include <optional>
#include <string>

#include "attempt.hpp"
#include "jobs.hpp"

namespace farm {

/// A first line that no other log has.
std::string new_heading();

/// Without its line feed.
std::string record_of(const Job& job, const Attempt& last, std::int64_t attempts);

/// What a log says of earlier runs.
class History {
 public:
  History() = default;
  /// Throws `cli::UsageError` for a file that is not a log. `path` is for messages.
  History(std::istream& log, const std::string& path);

  /// By the job's last record, if it has one.
  [[nodiscard]] std::optional<bool> succeeded(const Job& job) const;

  /// The log's first line, or empty if that is missing or incomplete.
  [[nodiscard]] const std::string& heading() const { return heading_; }

  /// The last line is whole but for its line feed, as an editor may leave it.
  [[nodiscard]] bool lacks_line_feed() const { return lacks_line_feed_; }

 private:
  void read_heading(std::istream& log, const std::string& path);
  bool read_record(const std::string& line);

  std::string heading_;
  std::map<std::string, bool> succeeded_;
  bool lacks_line_feed_ = false;
};

}  // namespace farm
