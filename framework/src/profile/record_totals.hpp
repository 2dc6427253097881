// Sums over the ranks of a run's record.
#pragma once

#include <rivno/run_record.hpp>

namespace rivno::detail {

template <class T>
T total(const RunRecord& run, T RunRecord::Rank::* field) {
  T sum{};
  for (const RunRecord::Rank& rank : run.per_rank) sum += rank.*field;
  return sum;
}

inline double items_of(const RunRecord& run, bool gpus_only) {
  double items = 0;
  for (const RunRecord::Rank& rank : run.per_rank) {
    for (const RunRecord::Device& device : rank.devices) {
      if (!gpus_only || device.name != "cpu") items += static_cast<double>(device.items);
    }
  }
  return items;
}

}  // namespace rivno::detail
