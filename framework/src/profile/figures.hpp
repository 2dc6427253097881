// What follows from a run's record: sums, efficiencies, and the time on a quiet machine.
#pragma once

#include <rivno/run_record.hpp>

namespace rivno::detail {

/// Of a run's, a rank's or a device's workers.
class Figures {
 public:
  explicit Figures(const RunRecord& run);
  explicit Figures(const RunRecord::Rank& rank) { add(rank); }
  explicit Figures(const RunRecord::Device& device) { add(device); }

  [[nodiscard]] const TimeAccount& account() const { return sum_; }
  /// Mean over maximum useful time.
  [[nodiscard]] double load_balance() const;
  /// Maximum useful time over the run's.
  [[nodiscard]] double communication_efficiency() const;
  [[nodiscard]] double parallel_efficiency() const {
    return load_balance() * communication_efficiency();
  }

 private:
  void add(const RunRecord::Rank& rank);
  void add(const RunRecord::Device& device);

  TimeAccount sum_;
  double workers_ = 0;
  double most_useful_seconds_ = 0;
};

/// The sum of a field over all ranks.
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

/// Worker by worker.
void add_accounts(std::vector<TimeAccount>& sums, const std::vector<TimeAccount>& more,
                  double weight = 1);

/// Ranks enter and leave a run at their own times. This gives every worker's account the same
/// length: the run's `seconds`, or more where a rank came before rank 0.
void even_out_accounts(RunRecord& run);

}  // namespace rivno::detail
