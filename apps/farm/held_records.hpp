// The records of jobs that have ended, held back from the log until their grace periods are over.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include "log.hpp"

namespace farm {

/// Records that are still held when this is destroyed are never written.
class HeldRecords {
 public:
  explicit HeldRecords(Log log) : log_(std::move(log)) {}

  /// `due` is a time of `monotonic_seconds`.
  void add(std::string record, double due);

  /// Appends to the log those whose time has come.
  void write_due();

  /// Infinite if none is held.
  [[nodiscard]] double seconds_until_due() const;

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  Log log_;
  std::multimap<double, std::string> by_due_time_;
  std::size_t bytes_ = 0;
};

}  // namespace farm
