// How many threads a rank may start without taking cores from its neighbours.
#pragma once

#include <bitset>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace rivno::detail {

/// The processors that a rank may run on.
using CoreMask = std::bitset<2048>;

/// The cores that fall to each of one machine's ranks. A core is shared evenly among the ranks that
/// may use it, and all shares shrink alike where their sum is over `limit_cores`.
std::vector<double> core_shares(std::span<const CoreMask> masks, double limit_cores);

/// Whole threads, at least one a rank, that add up to the shares' sum.
std::vector<int> whole_threads(std::span<const double> shares);

/// The tightest CPU quota, in cores, of this process's control groups and their ancestors.
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace rivno::detail
