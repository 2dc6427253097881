#include "snapshot.hpp"

#include <algorithm>
#include <iterator>

namespace rivno::detail {

void Serializer::add_result(const Opaque& result, std::uint64_t right_order, Segment& to) const {
  if (!result) return;
  to.pieces.push_back({.done = true, .right_order = right_order, .value = pack(result, true)});
}

void Serializer::add_piece(const Piece& piece, Segment& to) const {
  to.pieces.push_back({false, piece.leaf, piece.path, piece.size, piece.right_order, piece.priority,
                       pack(piece.value, false)});
}

void Serializer::add_stack(std::span<const Piece> pieces, Segment& to) const {
  for (std::size_t i = pieces.size(); i-- > 0;) add_piece(pieces[i], to);
}

Segment Serializer::segment(const WorkRange& range) const {
  Segment made{range.left, range.right, {}};
  add_stack(range.pieces, made);
  return made;
}

Segment Serializer::segment(const PartialResult& partial) const {
  Segment made{partial.left, partial.right, {}};
  add_result(partial.result, partial.right.order, made);
  return made;
}

std::optional<RankSnapshot> SnapshotRelay::add(RankSnapshot part, int subtree_ranks) {
  if (awaited_ranks_ == 0 && part.ranks > 0) awaited_ranks_ = subtree_ranks;
  awaited_ranks_ -= part.ranks;
  held_.ranks += part.ranks;
  held_.best_done = std::max(held_.best_done, part.best_done);
  if (!part.witness.empty()) held_.witness = std::move(part.witness);
  const auto count = [this](const std::vector<PackedPiece>& pieces) {
    for (const PackedPiece& piece : pieces) held_bytes_ += sizeof piece + piece.value.size();
  };
  count(part.loose);
  for (const Segment& segment : part.segments) count(segment.pieces);
  std::ranges::move(part.loose, std::back_inserter(held_.loose));
  std::ranges::move(part.segments, std::back_inserter(held_.segments));

  constexpr std::size_t most_held_bytes = 1 << 20;
  if (awaited_ranks_ > 0 && held_bytes_ < most_held_bytes) return std::nullopt;
  held_bytes_ = 0;
  return std::exchange(held_, {});
}

std::optional<Snapshot> SnapshotAssembler::add(RankSnapshot part, int ranks) {
  const auto key = [](const Cut& cut) { return Key{cut.id.maker, cut.id.serial}; };
  so_far_.best_done = std::max(so_far_.best_done, part.best_done);
  if (!part.witness.empty()) so_far_.witness = std::move(part.witness);
  own_parts_ += part.ranks;
  std::ranges::move(part.loose, std::back_inserter(loose_));
  for (Segment& segment : part.segments) {
    if (segment.left.is_edge()) reached_ = segment.left;
    const Key left = key(segment.left);
    by_left_.emplace(left, std::move(segment));
  }
  while (reached_ && !is_tiled_) {
    auto next = by_left_.extract(key(*reached_));
    if (!next) break;
    std::ranges::move(next.mapped().pieces, std::back_inserter(so_far_.pieces));
    reached_ = next.mapped().right;
    is_tiled_ = reached_->is_edge();
  }
  if (!is_tiled_ || own_parts_ < ranks) return std::nullopt;
  std::ranges::move(loose_, std::back_inserter(so_far_.pieces));
  return std::exchange(*this, {}).so_far_;
}

}  // namespace rivno::detail
