#include "core_share.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace rivno::detail {
namespace {

// Version 2 has "QUOTA PERIOD" in one file, with "max" for none; version 1 has two files, and -1.
std::optional<double> quota_in(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

std::vector<double> core_shares(std::span<const CoreMask> masks, double limit_cores) {
  std::vector<double> shares(masks.size());
  CoreMask any;
  for (const CoreMask& mask : masks) any |= mask;
  const double scale = std::min(1.0, limit_cores / static_cast<double>(any.count()));
  for (std::size_t core = 0; core < any.size(); ++core) {
    if (!any[core]) continue;
    const auto users = std::ranges::count_if(masks, [&](const CoreMask& m) { return m[core]; });
    for (std::size_t i = 0; i < masks.size(); ++i) {
      if (masks[i][core]) shares[i] += scale / static_cast<double>(users);
    }
  }
  return shares;
}

std::vector<int> whole_threads(std::span<const double> shares) {
  std::vector<int> threads;
  double owed = 1e-6;
  for (const double share : shares) {
    owed += share;
    threads.push_back(std::max(1, static_cast<int>(owed)));
    owed -= std::floor(owed);
  }
  return threads;
}

std::optional<double> cpu_quota(const std::filesystem::path& root) {
  std::optional<double> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_in(root / "sys/fs/cgroup" / controllers / group)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (group.empty()) break;
    }
  }
  return tightest;
}

}  // namespace rivno::detail
