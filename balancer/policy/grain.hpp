// How much a worker takes on at a time, from what its last slices took.
#pragma once

#include <cstdint>
#include <limits>
#include <rivno/choices.hpp>

#include "fixed_cost.hpp"

namespace rivno::detail {

/// The largest piece of a reproducible job, which must follow from the problem's size alone.
std::uint64_t reproducible_leaf_size(std::uint64_t root_size, bool large_result);

/// What suits one kind of executor.
struct GrainLimits {
  double slice_seconds;
  /// A piece this brief may take a worker's last items: nobody could have stolen them in time.
  double brief_seconds;
  /// A piece is at most this many times the last.
  double growth;
  /// Fewer items than this leave the executor part empty.
  std::uint64_t least_items;
  /// A piece is at most a worker's even share over this, in case its items are the costly ones.
  double parts_of_share;
};

inline constexpr GrainLimits cpu_grain_limits{100e-6, 10e-6, 2, 1, 1024};

/// For a short run with data, where each piece costs microseconds more. Another rank takes none of
/// it for less than a few slices, so a rank's only worker has no reason to make its last pieces
/// small.
constexpr GrainLimits short_data_grain_limits(int workers) {
  GrainLimits limits = cpu_grain_limits;
  limits.slice_seconds = 300e-6;
  if (workers == 1) limits.brief_seconds = limits.slice_seconds;
  return limits;
}

/// Launches this long hide the cost of starting one and of its ragged end.
inline constexpr double gpu_slice_seconds = 10e-3;

/// `width` items fill an executor. A device that is `alone` in its job can keep nobody waiting.
constexpr GrainLimits gpu_grain_limits(std::uint64_t width, bool alone) {
  return {gpu_slice_seconds, alone ? gpu_slice_seconds : 1e-3, 8, width, alone ? 1.0 : 16.0};
}

/// Guided self-scheduling (Polychronopoulos and Kuck) and factoring (Hummel, Schonberg and Flynn),
/// over one stack that `workers` may draw on. Neither looks at time.
class ClassicGrain {
 public:
  ClassicGrain(Grain::Rule rule, double workers) : rule_(rule), workers_(workers) {}

  [[nodiscard]] bool applies() const {
    return rule_ == Grain::Rule::guided || rule_ == Grain::Rule::factoring;
  }
  [[nodiscard]] double limit(double items_left);
  void restart() { round_pieces_left_ = 0; }

 private:
  Grain::Rule rule_;
  double workers_;
  double round_pieces_left_ = 0;
  double round_items_ = 0;
};

/// Sizes the pieces of a problem that has a size.
class GrainControl {
 public:
  /// `share` is a worker's even share of the job's items.
  GrainControl(GrainLimits limits, double share) : limits_(limits), share_(share) {}

  /// Under `guided` or `factoring`, that rule sizes the pieces from now on.
  void follow(Grain::Rule rule, double all_workers) {
    classic_ = {rule, all_workers};
    has_fixed_leaves_ = rule == Grain::Rule::fixed;
  }

  /// The most items for the next piece, when the worker has `items_left` in all.
  [[nodiscard]] std::uint64_t limit(std::uint64_t items_left);

  void record(std::uint64_t items, double compute_seconds, double merge_seconds);

  /// The next piece lies elsewhere, where items may cost anything.
  void restart();

  /// No item took longer in the last of `runs` runs of this work. So the first piece can be larger,
  /// and the cap on a piece is eased, twofold for each run.
  void trust(double worst_item_seconds, int runs);

  /// For a share that came from a guess of other devices' speeds. A worker that has outrun it will
  /// do far more, and would otherwise do it in tiny pieces.
  void revise_share(std::uint64_t items_done) {
    if (double(items_done) > share_) share_ = 8 * double(items_done);
  }

  void postpone_probes() { fixed_.postpone_probes(); }

  /// Infinite until a piece has been recorded, or an earlier run is trusted.
  [[nodiscard]] double last_item_seconds() const {
    return last_item_seconds_ < unknown ? last_item_seconds_ : trusted_item_seconds_;
  }
  /// Among the pieces long enough to be timed well; 0 if there were none.
  [[nodiscard]] double worst_item_seconds() const { return worst_item_seconds_; }

 private:
  static constexpr double unknown = std::numeric_limits<double>::infinity();

  GrainLimits limits_;
  double share_;
  ClassicGrain classic_{Grain::Rule::automatic, 1};
  bool has_fixed_leaves_ = false;
  double items_left_ = 0;
  double next_items_ = 1;
  double last_item_seconds_ = unknown;
  double worst_item_seconds_ = 0;
  double trusted_items_ = 0;
  double trusted_item_seconds_ = unknown;
  FixedCost fixed_;
};

/// Counts the steps, splits and leaves alike, of a slice through a tree with no sizes.
class StepControl {
 public:
  [[nodiscard]] std::uint64_t budget() const { return budget_; }
  void record(std::uint64_t steps, double seconds);
  void restart() { budget_ = 1; }

  /// Thieves can see all of the worker's pieces, and a walk begins.
  void note_shown(double now) { shown_at_ = now; }
  void note_demand(double now) { wanted_at_ = now; }
  /// Whether a walk whose budget was `spent` steps may have another. Showing its private pieces
  /// costs as much as dozens of quick steps, so it goes on for as long as nobody wants work.
  [[nodiscard]] bool may_renew(std::uint64_t spent, double now) const;

 private:
  std::uint64_t budget_ = 1;
  double shown_at_ = 0;
  double wanted_at_ = -std::numeric_limits<double>::infinity();
};

}  // namespace rivno::detail
