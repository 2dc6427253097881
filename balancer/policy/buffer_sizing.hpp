// How much data moves at a time, and when a worker expects to need it. A buffer set is the data of
// one piece of the split tree, which that piece's parts share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "link_model.hpp"

namespace rivno::detail {

/// What a piece's data would cost this rank.
struct DataCost {
  double buffer_bytes = 0;
  /// The part of the buffers that is filled from elsewhere, or sent there.
  double remote_bytes = 0;
};

struct BufferSetLimits {
  /// All that the rank may hold.
  double most_bytes = 0;
  int workers = 1;
  /// What the worker would compute at once.
  std::uint64_t compute_items = 1;
  /// By `amortised_bytes`; 0 to ignore I/O.
  double least_bytes = 0;
};

/// A transfer in which latency counts for little.
double amortised_bytes(const LinkModel& link);

/// Whether a piece is a buffer set as it stands, with no need to look at its halves.
bool is_buffer_set(std::uint64_t items, DataCost whole, const BufferSetLimits& limits);
/// Otherwise: whether its halves make better buffer sets.
bool should_halve(std::uint64_t items, DataCost whole, DataCost left, DataCost right,
                  const BufferSetLimits& limits);

/// How many buffer sets a worker plans beyond the one that it is at.
constexpr std::size_t buffer_sets_ahead(Transfer timing) {
  return timing == Transfer::lazy       ? 0
         : timing == Transfer::next     ? 1
         : timing == Transfer::deferred ? 16
                                        : 4096;
}

/// The part of a lender's work to give a thief that must fetch `item_bytes` for each item, at
/// `byte_seconds` each. `share` is what it would get for free.
double share_with_data(double share, double item_seconds, double item_bytes, double byte_seconds);

/// When a worker will reach the items ahead of it.
class PaceEstimate {
 public:
  void record(std::uint64_t items, double seconds);

  /// 0 until the slices have been long enough to tell.
  [[nodiscard]] double item_seconds() const;
  /// The least that so many items are likely to take.
  [[nodiscard]] double seconds_for(double items) const;

 private:
  // Fading sums.
  double items_ = 0;
  double seconds_ = 0;
  double slices_ = 0;
  double error_seconds_ = 0;
};

}  // namespace rivno::detail
