// Takes one run's intermediate results on one rank: to keep them, or to compare them with a record.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <rivno/detail/work.hpp>

#include "check_results.hpp"
#include "record_file.hpp"

namespace rivno::detail {

/// Keeps the entries of the largest pieces that fit `budget_bytes`.
void trim_entries(std::vector<LogEntry>& entries, std::size_t budget_bytes);

/// Safe for all threads.
class ResultLog {
 public:
  /// It records.
  explicit ResultLog(std::size_t budget_bytes) : budget_bytes_(budget_bytes) {}
  /// It compares. The run outlasts it.
  ResultLog(const RecordedRun& run, double tolerance);

  /// `make` gives the entry's value, and is called only if that is wanted. So is `name`, which
  /// describes the piece, and may be empty.
  void add(LogEntry entry, const std::function<ValueTree()>& make,
           const std::function<std::string()>& name = {});

  // Once the run is over.
  std::vector<LogEntry> take_entries();
  /// It may split, to find the piece that a path names.
  CheckResults take_results(Work& work);

 private:
  void keep(LogEntry entry);
  void compare(const LogEntry& entry, const LogEntry& recorded,
               const std::function<std::string()>& name);

  std::size_t budget_bytes_ = 0;
  double tolerance_ = 0;
  bool compares_ = false;
  /// By name.
  std::vector<const LogEntry*> recorded_;
  /// No smaller piece is wanted, which spares a large tree's many nodes all further cost.
  std::atomic<std::uint64_t> least_items_ = 0;

  std::mutex mutex_;
  std::vector<LogEntry> entries_;
  std::size_t bytes_ = 0;
  CheckResults outcome_;
};

}  // namespace rivno::detail
