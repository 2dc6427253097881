#include "work_serializer.hpp"

#include <algorithm>

namespace rivno::detail {

Bytes WorkSerializer::pack(const Opaque& value, bool is_result) const {
  Bytes bytes;
  Writer writer(bytes);
  is_result ? work_.save_result(writer, value) : work_.save_piece(writer, value);
  // The writer leaves room to spare, which thousands of small pieces would each keep.
  if (bytes.capacity() > 2 * bytes.size()) bytes.shrink_to_fit();
  return bytes;
}

Opaque WorkSerializer::unpack(ByteView bytes, bool is_result) const {
  Reader reader(bytes);
  Opaque value = is_result ? work_.load_result(reader) : work_.load_piece(reader);
  require_all_read(reader);
  return value;
}

std::vector<Piece> WorkSerializer::unpack(const Snapshot& snapshot, bool with_results) const {
  std::vector<Piece> pieces;
  pieces.reserve(snapshot.pieces.size());
  for (const PackedPiece& piece : snapshot.pieces) {
    pieces.push_back({!piece.done || with_results ? unpack(piece.value, piece.done) : Opaque{},
                      piece.path, piece.size, piece.right_order, piece.leaf || piece.done, nullptr,
                      piece.priority, piece.done});
  }
  return pieces;
}

void WorkSerializer::compact(Snapshot& snapshot) const {
  if (work_.mode == MergeMode::reproducible) return;
  std::vector<PackedPiece>& pieces = snapshot.pieces;
  if (work_.mode == MergeMode::commutative)
    std::ranges::stable_partition(pieces, &PackedPiece::done);
  std::vector<PackedPiece> fewer;
  for (auto first = pieces.begin(); first != pieces.end();) {
    const auto end = std::find_if_not(first, pieces.end(), std::mem_fn(&PackedPiece::done));
    if (end - first < 2) {
      fewer.push_back(std::move(*first++));
      continue;
    }
    Opaque sum;
    for (; first != end; ++first) sum = work_.merge(std::move(sum), unpack(first->value, true));
    fewer.push_back({.done = true, .value = pack(sum, true)});
  }
  pieces = std::move(fewer);
}

}  // namespace rivno::detail
