#include "speed.hpp"

#include <algorithm>
#include <cmath>

namespace rivno::detail {

double loan_share(Speed thief, Speed lender) {
  // Between CPU threads, unlike rates say more about the items that each had than about the two.
  if (!thief.has_gpu && !lender.has_gpu) return 0.5;
  const bool measured = thief.items_per_second > 0 && lender.items_per_second > 0;
  const double share =
      measured ? thief.items_per_second / (thief.items_per_second + lender.items_per_second)
               : thief.weight / (thief.weight + lender.weight);
  constexpr double least_share = 1.0 / 4096;
  return std::clamp(share, least_share, 1 - least_share);
}

double local_loan_share(Speed thief, Speed lender, double items) {
  constexpr double most_seconds = 4e-3;
  const double share = loan_share(thief, lender);
  if (thief.has_gpu || !lender.has_gpu || thief.items_per_second == 0) return share;
  return std::min(share, thief.items_per_second * most_seconds / std::max(items, 1.0));
}

int thief_breadth(Speed own, double total_weight, int ranks) {
  constexpr double most = 16;
  if (!own.has_gpu || ranks == 1 || total_weight <= own.weight) return 1;
  const double others_each = (total_weight - own.weight) / (ranks - 1);
  return static_cast<int>(std::clamp(own.weight / others_each, 1.0, std::min(most, ranks - 1.0)));
}

// A geometric mean, weighted by time.
void RateMeter::record(double items, double seconds) {
  if (items <= 0 || seconds <= 0) return;
  const double rate = items / seconds;
  const double weight = seconds / (seconds_ + seconds);
  items_per_second_ =
      seconds_ == 0 ? rate : items_per_second_ * std::pow(rate / items_per_second_, weight);
  seconds_ = std::min(seconds_ + seconds, memory_seconds_);
}

bool should_stand_aside(double least_seconds, Speed others, double items_left) {
  return others.items_per_second > 0 &&
         least_seconds > others.least_seconds + items_left / others.items_per_second;
}

}  // namespace rivno::detail
