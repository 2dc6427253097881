#include "grain.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "waiting.hpp"

namespace rivno::detail {
namespace {

// A piece should last this many times its fixed cost.
constexpr double amortisation = 50;

// A notable fixed cost lifts the cap on a piece to a worker's share over `fewest_parts`.
constexpr double fewest_parts = 16;
constexpr double trusted_parts = 8;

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
                    limits_.least_items);
  }
  items_left_ = static_cast<double>(items_left);
  const double fixed = fixed_.seconds();
  double cap = std::max(share_ / limits_.parts_of_share, trusted_items_);
  if (!fixed_.is_known()) {
    cap = std::max(cap, std::min(3.0, share_ / fewest_parts));
  } else if (fixed > FixedCost::notable_seconds) {
    cap = std::max(cap, std::min(share_ / fewest_parts, amortisation * fixed / last_item_seconds_));
  }
  // Each leaf pays the fixed cost anyway, so a long slice of them would only keep them from
  // thieves.
  if (has_fixed_leaves_) cap = std::min(cap, 3 * limits_.slice_seconds / last_item_seconds_);
  const double tail =
      std::max(items_left_ / 2, std::max(limits_.brief_seconds, 4 * fixed) / last_item_seconds());
  const double items =
      limits_.least_items > 1 ? next_items_ : fixed_.probe(std::min(next_items_, cap));
  return std::max(whole_items(std::min({items, cap, tail})), limits_.least_items);
}

void GrainControl::record(std::uint64_t items, double compute_seconds, double merge_seconds) {
  const double count = std::max(static_cast<double>(items), 1.0);
  const double seconds = std::max(compute_seconds, 1e-9);
  const double previous_item_seconds = std::exchange(last_item_seconds_, seconds / count);
  if (seconds > limits_.brief_seconds || count * 4 * limits_.parts_of_share >= share_) {
    // Slow twice running, since once may be an interruption.
    worst_item_seconds_ =
        std::max(worst_item_seconds_, std::min(last_item_seconds_, previous_item_seconds));
  }
  fixed_.record(count, seconds, merge_seconds);

  // With much left, a thief gains so much that it can wait a little longer for its answer.
  const double slice = std::clamp(items_left_ * last_item_seconds_ / 256, limits_.slice_seconds,
                                  3 * limits_.slice_seconds);
  // Only the last slice counts, so one slow piece undoes any number of quick ones. Halving leaves
  // pieces a little over twice the last one, which the added item lets through.
  const double target = std::max(slice, amortisation * fixed_.seconds());
  const double grown =
      std::max(limits_.growth * count + 1, count < next_items_ / 2 ? next_items_ : 0);
  next_items_ = fixed_.is_known() ? std::min(grown, target / last_item_seconds_) : grown;
}

void GrainControl::restart() {
  // Pieces that are all fixed cost show no rate, so a task with a notable one starts above them.
  const double fixed = fixed_.seconds();
  next_items_ = fixed > FixedCost::notable_seconds
                    ? std::min(next_items_, fixed / fixed_.least_item_seconds())
                    : 1.0;
  classic_.restart();
}

void GrainControl::trust(double worst_item_seconds, int runs) {
  const double parts = std::max(std::min(trusted_parts, limits_.parts_of_share),
                                std::ldexp(limits_.parts_of_share, -runs));
  const double fitting = limits_.slice_seconds / worst_item_seconds;
  // The worst of all workers' items is several times a usual one, by interruptions alone.
  trusted_items_ = std::min(share_ / parts, 4 * fitting);
  next_items_ = std::max(1.0, std::min(trusted_items_, fitting));
  trusted_item_seconds_ = worst_item_seconds;
}

void StepControl::record(std::uint64_t steps, double seconds) {
  // A thief waits for the end of a slice, and a tree search needs steals to be quick.
  constexpr double slice_seconds = 40e-6;
  const double fitting = static_cast<double>(steps) * slice_seconds / std::max(seconds, 1e-9);
  budget_ = std::min(2 * budget_, whole_items(std::min(fitting, 1e6)));
}

bool StepControl::may_renew(std::uint64_t spent, double now) const {
  constexpr double longest = waiting::longest_private_seconds;
  return spent > 1 && budget_ > 1 && now - wanted_at_ >= longest && now - shown_at_ <= longest;
}

}  // namespace rivno::detail
