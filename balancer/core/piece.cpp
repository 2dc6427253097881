#include <algorithm>
#include <functional>
#include <rivno/detail/piece.hpp>

namespace rivno::detail {

bool Problem::split(Piece& piece, std::vector<Piece>& parts) const {
  piece.leaf = !try_split(piece, parts);
  return !piece.leaf;
}

bool Problem::try_split(const Piece& piece, std::vector<Piece>& parts) const {
  parts.clear();
  if (!piece.leaf && !(sized && leaf_size > 0 && piece.size <= leaf_size)) divide(piece, parts);
  if (parts.empty()) return false;
  if (prioritised) {
    // A tree node's own value comes before its children.
    std::ranges::stable_sort(parts.begin() + int(parts.front().leaf), parts.end(), std::greater{},
                             &Piece::priority);
  }
  for (Piece& part : parts) part.buffer_set = piece.buffer_set;
  SplitPath rest = piece.path;
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
    parts[i].path = rest.left();
    parts[i].right_order = tree_order(rest.depth());
    rest = rest.right();
  }
  parts.back().path = rest;
  parts.back().right_order = piece.right_order;
  return true;
}

std::uint64_t Problem::items_within(const Piece& piece, std::uint64_t& bytes) const {
  const std::uint64_t items = std::min(piece.size, bytes / item_bytes);
  bytes -= items * item_bytes;
  return items;
}

Opaque Problem::merge(Opaque left, Opaque right) const {
  if (!left) return right;
  if (!right) return left;
  return combine(std::move(left), std::move(right));
}

}  // namespace rivno::detail
