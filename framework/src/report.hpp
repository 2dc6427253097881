// The program's runs, summed by name, for `--stats` and `--report`.
#pragma once

#include <rivno/options.hpp>
#include <rivno/run_record.hpp>
#include <string>
#include <unordered_map>
#include <vector>

namespace rivno::detail {

/// On rank 0 only.
class Report {
 public:
  /// Throws Error now if the report could not be written later.
  explicit Report(const Options& options);

  void add(const RunRecord& run);

  /// Writes what the options ask for. A failure is a warning, since the results stand.
  void finish() const;

 private:
  [[nodiscard]] std::string json() const;
  [[nodiscard]] std::string table() const;

  bool stats_;
  std::string path_;
  std::vector<RunRecord> runs_;
  std::unordered_map<std::string, std::size_t> index_of_name_;
};

}  // namespace rivno::detail
