// Which rank drives which GPU.
#pragma once

#include <string>
#include <vector>

namespace rivno::detail {

/// The GPUs that one rank can see, in its own numbering, each by a name that all ranks give it.
using GpuIdentities = std::vector<std::string>;

/// The numbers of the GPUs that `rank` drives. Each GPU has exactly one driver among the ranks that
/// see it, since several would take turns on it, and those ranks get about as many each.
std::vector<int> gpus_driven_by(const std::vector<GpuIdentities>& seen_by_rank, int rank);

}  // namespace rivno::detail
