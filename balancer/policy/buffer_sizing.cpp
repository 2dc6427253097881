#include "buffer_sizing.hpp"

#include <algorithm>
#include <cmath>

namespace rivno::detail {
namespace {

// Leaves each worker room for a few buffer sets, so that some move while one is computed.
double fair_bytes(const BufferSetLimits& limits) {
  return limits.most_bytes / (4.0 * limits.workers);
}

}  // namespace

// By the achieved rate and not the line's slope, so that a wild fit can only treble the size.
double amortised_bytes(const LinkModel& link) {
  constexpr double latencies = 3;
  return std::clamp(latencies * link.latency_seconds() * link.bytes_per_second(), 0x1p18, 0x1p26);
}

bool is_buffer_set(std::uint64_t items, DataCost whole, const BufferSetLimits& limits) {
  return whole.buffer_bytes == 0 ||
         (items <= limits.compute_items && whole.buffer_bytes <= fair_bytes(limits));
}

bool should_halve(std::uint64_t items, DataCost whole, DataCost left, DataCost right,
                  const BufferSetLimits& limits) {
  if (whole.buffer_bytes > limits.most_bytes) return true;
  const bool shrinks = std::min(left.buffer_bytes, right.buffer_bytes) < 0.9 * whole.buffer_bytes;
  if (whole.buffer_bytes > fair_bytes(limits) && shrinks) return true;
  if (items <= limits.compute_items) return false;
  if (limits.least_bytes == 0) return true;
  // A shadow edge: the piece's own data would be copied only to lie beside it.
  const double copied_bytes = whole.buffer_bytes - whole.remote_bytes;
  if (copied_bytes > std::max(4 * whole.remote_bytes, 0x1p16) && shrinks) return true;
  // Halves that need the same data, as in a matrix product, would move it twice.
  return whole.remote_bytes >= 2 * limits.least_bytes &&
         left.remote_bytes + right.remote_bytes <= 1.25 * whole.remote_bytes;
}

double share_with_data(double share, double item_seconds, double item_bytes, double byte_seconds) {
  const double fetch_seconds = item_bytes * byte_seconds;
  if (item_seconds <= 0 || fetch_seconds <= item_seconds) return share;
  const double odds = share / (1 - share) * item_seconds / fetch_seconds;
  return std::max(odds / (1 + odds), 1.0 / 4096);
}

void PaceEstimate::record(std::uint64_t items, double seconds) {
  constexpr double kept = 0.85;
  const auto count = static_cast<double>(items);
  const double error = items_ > 0 ? std::abs(seconds - count * seconds_ / items_) : seconds / 2;
  error_seconds_ = kept * error_seconds_ + error;
  items_ = kept * items_ + count;
  seconds_ = kept * seconds_ + seconds;
  slices_ = kept * slices_ + 1;
}

double PaceEstimate::item_seconds() const {
  constexpr double least_seconds = 50e-6;
  return seconds_ > least_seconds && items_ > 0 ? seconds_ / items_ : 0;
}

// The errors of the slices on the way partly cancel.
double PaceEstimate::seconds_for(double items) const {
  if (items_ == 0 || seconds_ == 0) return 0;
  const double seconds = items * seconds_ / items_;
  const double slices = seconds * slices_ / seconds_;
  return std::max(seconds - 2 * error_seconds_ / slices_ * std::sqrt(slices), seconds / 4);
}

}  // namespace rivno::detail
