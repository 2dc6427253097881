// Keeps a table of names from growing with a program that makes a new name for every step.
#pragma once

#include <cstddef>
#include <string>
#include <unordered_set>
#include <utility>

namespace rivno::detail {

class NameLimit {
 public:
  static constexpr std::size_t most_run_names = 200;

  static NameLimit of_runs(std::size_t most = most_run_names) { return {most, "(other runs)"}; }
  static NameLimit of_regions() { return {1000, "(other regions)"}; }

  /// What to sum under: the name itself if it is among the first, and else one name for all others.
  const std::string& admit(const std::string& name) {
    if (const auto known = names_.find(name); known != names_.end()) return *known;
    return names_.size() < most_ && name != others_ ? *names_.insert(name).first : others_;
  }

 private:
  NameLimit(std::size_t most, std::string others) : most_(most), others_(std::move(others)) {}

  std::size_t most_;
  std::string others_;
  std::unordered_set<std::string> names_;
};

}  // namespace rivno::detail
