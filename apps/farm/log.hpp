// The log as a file that processes on many hosts append to. Each helper writes its own records, so
// no record waits for another job or rank.
#pragma once

#include <string>

#include "record.hpp"
#include "system.hpp"

namespace farm {

/// Every failure is a `std::runtime_error` that names the file.
class Log {
 public:
  /// For rank 0. Makes the file if need be, and keeps other farms out while this object lives.
  /// Without `resume` it refuses a file that is not empty. A restart under `rivno run` takes the
  /// file over from the start before.
  static Log claim(const std::string& path, bool resume, History& history);

  /// For a writer. Refuses a file other than the one that rank 0 claimed.
  static Log join(const std::string& path, const std::string& heading);

  void append(std::string line);

  [[nodiscard]] const std::string& heading() const { return heading_; }

 private:
  Log(std::string path, int flags, const std::string& advice);
  void write_all(std::string_view bytes);
  void drop_torn_line();

  std::string path_;
  std::string write_error_;
  cli::Descriptor file_;
  std::string heading_;
};

}  // namespace farm
