#include "fixed_cost.hpp"

#include <algorithm>
#include <utility>

namespace rivno::detail {
namespace {

// Uneven items can fool the probes, so they count only for brief pieces and small costs.
constexpr double most_probed_seconds = 200e-6;
constexpr double longest_enlarged_seconds = 1e-3;

}  // namespace

void FixedCost::record(double items, double compute_seconds, double merge_seconds) {
  least_item_seconds_ = std::min(least_item_seconds_, compute_seconds / items);
  if (compute_seconds < quickest_seconds_) {
    quickest_seconds_ = compute_seconds;
    quickest_items_ = items;
  }
  // The lesser of two, since one slow merge may only have been interrupted.
  merge_seconds_ = std::min(merge_seconds, std::exchange(last_merge_seconds_, merge_seconds));
  if (pieces_ == 0 || (pieces_ == 1 && items != last_items_)) ++pieces_;

  if (std::exchange(probing_, false) && (items >= 2 * last_items_ || 2 * items <= last_items_)) {
    probed_[probes_++ % probed_.size()] =
        (compute_seconds * last_items_ - last_seconds_ * items) / (last_items_ - items);
    auto sorted = probed_;
    std::ranges::sort(sorted);
    const double low = sorted[2];
    probed_seconds_ = low > notable_seconds ? std::min(low, most_probed_seconds) : 0;
  }
  last_items_ = items;
  last_seconds_ = compute_seconds;
}

double FixedCost::probe(double usual_items) {
  if (--until_probe_ > 0) return usual_items;
  until_probe_ = probes_ < probed_.size() ? 8 : 64;
  probing_ = true;
  if (last_items_ >= 4) return std::min(usual_items, last_items_ / 16);
  return last_seconds_ < longest_enlarged_seconds ? std::max(usual_items, 4 * last_items_)
                                                  : usual_items;
}

double FixedCost::seconds() const {
  if (!is_known()) return 0;
  return merge_seconds_ +
         std::max(quickest_seconds_ - least_item_seconds_ * quickest_items_, probed_seconds_);
}

}  // namespace rivno::detail
