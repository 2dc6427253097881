#include "relics.hpp"

#include <algorithm>

namespace rivno::detail {

Bytes WorkScribe::pack(const Opaque& value, bool is_result) const {
  Bytes bytes;
  Writer writer(bytes);
  is_result ? work_.save_result(writer, value) : work_.save_piece(writer, value);
  // The writer leaves room to spare, which thousands of small pieces would each keep.
  if (bytes.capacity() > 2 * bytes.size()) bytes.shrink_to_fit();
  return bytes;
}

Opaque WorkScribe::unpack(ByteView bytes, bool is_result) const {
  Reader reader(bytes);
  Opaque value = is_result ? work_.load_result(reader) : work_.load_piece(reader);
  require_all_read(reader);
  return value;
}

std::vector<Piece> WorkScribe::unpack(const Snapshot& snapshot, bool with_results) const {
  std::vector<Piece> pieces;
  pieces.reserve(snapshot.relics.size());
  for (const Relic& relic : snapshot.relics) {
    pieces.push_back({!relic.done || with_results ? unpack(relic.value, relic.done) : Opaque{},
                      relic.path, relic.size, relic.right_order, relic.leaf || relic.done, nullptr,
                      relic.priority, relic.done});
  }
  return pieces;
}

void WorkScribe::compact(Snapshot& snapshot) const {
  if (work_.mode == MergeMode::reproducible) return;
  std::vector<Relic>& relics = snapshot.relics;
  if (work_.mode == MergeMode::commutative) std::ranges::stable_partition(relics, &Relic::done);
  std::vector<Relic> fewer;
  for (auto first = relics.begin(); first != relics.end();) {
    const auto end = std::find_if_not(first, relics.end(), std::mem_fn(&Relic::done));
    if (end - first < 2) {
      fewer.push_back(std::move(*first++));
      continue;
    }
    Opaque sum;
    for (; first != end; ++first) sum = work_.merge(std::move(sum), unpack(first->value, true));
    fewer.push_back({.done = true, .value = pack(sum, true)});
  }
  relics = std::move(fewer);
}

}  // namespace rivno::detail
