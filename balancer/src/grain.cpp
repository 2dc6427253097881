#include <algorithm>
#include <cmath>
#include <rivno/balancer/grain.hpp>
#include <utility>

namespace rivno::detail {
namespace {

// A piece should last this many times its fixed cost.
constexpr double amortisation = 50;

// A fixed cost above this is the task's own, such as a large result, and lifts the cap on a piece
// to a worker's share over `fewest_parts`.
constexpr double notable_seconds = 20e-6;
constexpr double fewest_parts = 16;
constexpr double trusted_parts = 64;

// A piece this brief may take a worker's last items: nobody could have stolen them in time.
constexpr double brief_seconds = 10e-6;

std::uint64_t whole_items(double items) {
  return static_cast<std::uint64_t>(std::clamp(items, 1.0, 0x1p63));
}

}  // namespace

std::uint64_t reproducible_leaf_size(std::uint64_t root_size, bool large_result) {
  // At least 16,384 leaves to balance with; past 2^28 items, leaves grow in size and number alike.
  // Where each leaf costs a large result there are about 1,024. Results depend on this rule, so it
  // must never change.
  const auto size = static_cast<double>(root_size);
  if (large_result) return whole_items(std::ceil(size / 1024));
  return whole_items(std::min(std::floor(size / 16384), std::sqrt(size)));
}

double ClassicGrain::limit(double items_left) {
  if (rule_ == Grain::Rule::guided) return std::ceil(items_left / workers_);
  // A round deals half of what is left, in one piece a worker.
  if (round_pieces_left_ < 1) {
    round_pieces_left_ = workers_;
    round_items_ = std::ceil(items_left / 2 / workers_);
  }
  --round_pieces_left_;
  return round_items_;
}

std::uint64_t GrainControl::limit(std::uint64_t items_left) {
  if (classic_.applies()) {
    return std::max(whole_items(classic_.limit(static_cast<double>(items_left))),
                    appetite_.least_items);
  }
  const double fixed = fixed_seconds();
  double cap = std::max(share_ / appetite_.parts_of_share, trusted_items_);
  if (slices_ < 2) {
    // The fixed cost shows only once two sizes have been tried.
    cap = std::max(cap, std::min(2.0, share_ / fewest_parts));
  } else if (fixed > notable_seconds) {
    cap = std::max(cap, std::min(share_ / fewest_parts, amortisation * fixed / last_item_seconds_));
  }
  const double tail = std::max(static_cast<double>(items_left) / 2,
                               std::max(brief_seconds, 4 * fixed) / last_item_seconds_);
  return std::max(whole_items(std::min({next_items_, cap, tail})), appetite_.least_items);
}

void GrainControl::record(std::uint64_t items, double compute_seconds, double merge_seconds) {
  const double count = std::max(static_cast<double>(items), 1.0);
  const double seconds = std::max(compute_seconds, 1e-9);
  const double previous_item_seconds = std::exchange(last_item_seconds_, seconds / count);
  least_item_seconds_ = std::min(least_item_seconds_, last_item_seconds_);
  if (seconds > brief_seconds || count * 4 * appetite_.parts_of_share >= share_) {
    // Slow twice running, since once may be an interruption.
    worst_item_seconds_ =
        std::max(worst_item_seconds_, std::min(last_item_seconds_, previous_item_seconds));
  }
  if (seconds < quickest_seconds_) {
    quickest_seconds_ = seconds;
    quickest_items_ = count;
  }
  // The lesser of two, since one slow merge may only have been interrupted.
  merge_seconds_ = std::min(merge_seconds, std::exchange(last_merge_seconds_, merge_seconds));
  slices_ = std::min(slices_ + 1, 2);

  // Only the last slice counts, so one slow piece undoes any number of quick ones. Halving leaves
  // pieces a little over twice the last one, which the added item lets through.
  const double target = std::max(appetite_.slice_seconds, amortisation * fixed_seconds());
  const double doubled = std::max(2 * count + 1, count < next_items_ / 2 ? next_items_ : 0);
  next_items_ = slices_ < 2 ? doubled : std::min(doubled, target / last_item_seconds_);
}

void GrainControl::restart() {
  // Pieces that are all fixed cost teach nothing, so a task with a notable one starts above them.
  const double fixed = fixed_seconds();
  next_items_ = fixed > notable_seconds ? std::min(next_items_, fixed / least_item_seconds_) : 1.0;
  classic_.restart();
}

void GrainControl::trust(double worst_item_seconds, int runs) {
  const double parts = std::max(std::min(trusted_parts, appetite_.parts_of_share),
                                std::ldexp(appetite_.parts_of_share, -runs));
  trusted_items_ = std::min(share_ / parts, appetite_.slice_seconds / worst_item_seconds);
  next_items_ = std::max(1.0, trusted_items_);
}

double GrainControl::fixed_seconds() const {
  if (slices_ < 2) return 0;
  return merge_seconds_ + quickest_seconds_ - least_item_seconds_ * quickest_items_;
}

void StepControl::record(std::uint64_t steps, double seconds) {
  // A thief waits for the end of a slice, and trees live on quick steals.
  constexpr double slice_seconds = 40e-6;
  const double fitting = static_cast<double>(steps) * slice_seconds / std::max(seconds, 1e-9);
  budget_ = std::min(2 * budget_, whole_items(std::min(fitting, 1e6)));
}

}  // namespace rivno::detail
