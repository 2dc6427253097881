// The data of one piece of the split tree, which its parts share.
#pragma once

#include <rivno/detail/work.hpp>

#include "balancer/partition/owner_computes.hpp"
#include "balancer/policy/buffer_sizing.hpp"
#include "job_transfers.hpp"

namespace rivno::detail {

struct BufferSet {
  /// Null where it has none that covers the need.
  [[nodiscard]] Buffer* buffer_for(const Need& need) const;

  /// None where this rank holds all the data.
  std::vector<SharedBuffer> buffers;
  std::vector<BufferId> ids;
  /// What a thief would have to fetch from this rank, or send back, for each item.
  double own_item_bytes = 0;
};

inline const BufferSet* buffer_set_of(const Piece& piece) {
  return static_cast<const BufferSet*>(piece.buffer_set.get());
}

inline bool is_at_hand(const Need& need) {
  return need.source->own_bytes(need.box) == need.source->bytes(need.box);
}

/// By the first spread array that the piece changes, or else the first that it reads.
Holdings holdings_of(const Work& work, const Piece& piece);

/// Throws Error where the two smallest pieces at the middle of the root need the same element, and
/// one of them writes it.
void refuse_overlapping_pieces(const Work& work, const Piece& root);

/// Makes one worker's buffer sets.
class Packer {
 public:
  Packer(const Work& work, JobTransfers& transfers, int workers);

  /// Gives the piece a buffer set, or returns false where it should be split first. The worker
  /// would compute `compute_items` at once.
  bool pack(Piece& piece, std::uint64_t compute_items);

 private:
  DataCost weigh(const Piece& piece, std::vector<Need>& needs) const;
  [[nodiscard]] double least_bytes() const;
  [[nodiscard]] std::shared_ptr<BufferSet> order(std::uint64_t items, DataCost cost) const;

  const Work& work_;
  JobTransfers& transfers_;
  int workers_;
  std::vector<Need> needs_;
  std::vector<Need> needs_of_half_;
  std::vector<Piece> halves_;
};

}  // namespace rivno::detail
