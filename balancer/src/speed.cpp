#include <algorithm>
#include <rivno/balancer/speed.hpp>

namespace rivno::detail {

double loan_share(Speed thief, Speed lender) {
  // Between CPU threads, unlike rates say more about the items that each had than about the two.
  if (!thief.has_gpu && !lender.has_gpu) return 0.5;
  const bool measured = thief.items_per_second > 0 && lender.items_per_second > 0;
  const double share =
      measured ? thief.items_per_second / (thief.items_per_second + lender.items_per_second)
               : thief.worth / (thief.worth + lender.worth);
  constexpr double least_share = 1.0 / 4096;
  return std::clamp(share, least_share, 1 - least_share);
}

void RateMeter::record(double items, double seconds) {
  constexpr double memory_seconds = 5e-3;
  const double kept = memory_seconds / (memory_seconds + seconds);
  items_ = kept * items_ + items;
  seconds_ = kept * seconds_ + seconds;
}

bool should_stand_aside(double least_seconds, Pacing others, double items_left) {
  return others.items_per_second > 0 &&
         least_seconds > others.least_seconds + items_left / others.items_per_second;
}

}  // namespace rivno::detail
