#include "gpu_owners.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace rivno::detail {

std::vector<int> gpus_driven_by(const std::vector<GpuIdentities>& seen_by_rank, int rank) {
  struct Viewer {
    std::size_t rank;
    int number;
  };
  std::map<std::string, std::size_t> index_of;
  std::vector<std::vector<Viewer>> gpus;
  for (std::size_t viewer = 0; viewer < seen_by_rank.size(); ++viewer) {
    for (int number = 0; number < std::ssize(seen_by_rank[viewer]); ++number) {
      const auto [entry, is_new] = index_of.try_emplace(seen_by_rank[viewer][number], gpus.size());
      if (is_new) gpus.emplace_back();
      gpus[entry->second].push_back({viewer, number});
    }
  }

  // GPUs and ranks with the fewest choices choose first.
  std::ranges::stable_sort(gpus, {}, [](const auto& viewers) { return viewers.size(); });
  std::vector<std::vector<int>> driven(seen_by_rank.size());
  for (const std::vector<Viewer>& viewers : gpus) {
    const Viewer driver = std::ranges::min(viewers, {}, [&](Viewer viewer) {
      return std::tuple(driven[viewer.rank].size(), seen_by_rank[viewer.rank].size());
    });
    driven[driver.rank].push_back(driver.number);
  }
  std::ranges::sort(driven[rank]);
  return driven[rank];
}

}  // namespace rivno::detail
