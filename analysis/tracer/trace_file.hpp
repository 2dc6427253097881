// Writing a trace, one rank's record at a time. docs/flows.md has the format.
#pragma once

#include <cstdio>
#include <string>

#include "tally.hpp"

namespace tracer {

/// As JSON.
std::string record_of(const Tallies& tallies);

/// An older file of the name stays until the new one is whole.
class TraceFile {
 public:
  explicit TraceFile(std::string path);
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;
  ~TraceFile();

  void add(const std::string& record);
  void commit();

  /// Prints the cause of any failure so far.
  [[nodiscard]] bool report_failure() const;

 private:
  void put(const std::string& text);
  void check(bool succeeded);

  std::string path_;
  std::string temporary_path_;
  std::FILE* file_;
  bool is_first_ = true;
  int error_ = 0;
};

}  // namespace tracer
