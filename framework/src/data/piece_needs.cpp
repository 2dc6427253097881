#include "piece_needs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <rivno/error.hpp>

#include "arrays/source.hpp"

namespace rivno::detail {

Holdings holdings_of(const Work& work, const Piece& piece) {
  std::vector<Need> needs;
  work.list_needs(piece, needs);
  std::erase_if(needs, [](const Need& need) { return !need.source->partition; });
  Holdings holdings;
  if (needs.empty()) return holdings;
  const Need& anchor = *std::ranges::min_element(
      needs, {}, [](const Need& need) { return need.access == Access::read; });
  const Partition& partition = *anchor.source->partition;
  for (const Holder holder : partition.holders_of(anchor.box)) {
    holdings[holder.rank] = static_cast<double>(partition.places(holder, anchor.box).size());
  }
  return holdings;
}

void refuse_overlapping_pieces(const Work& work, const Piece& root) {
  constexpr int most_depth = 64;
  std::array<std::vector<Need>, 2> needs;
  std::vector<Piece> halves;
  work.list_needs(root, needs[0]);
  if (!find_conflict(needs[0], needs[0]) || !work.try_split(root, halves)) return;

  std::vector<Piece> parts;
  for (std::size_t side = 0; side < 2; ++side) {
    for (int depth = 0; work.try_split(halves[side], parts); ++depth) {
      if (depth == most_depth) return;
      halves[side] = std::move(side == 0 ? parts.back() : parts.front());
    }
    needs.at(side).clear();
    work.list_needs(halves[side], needs.at(side));
  }
  if (const auto both = find_conflict(needs[0], needs[1])) {
    throw Error(fmt::format(
        "one piece {} and the next {} of the same array, but no piece may use what another writes; "
        "give each piece its own range, or return what they share as the task's result",
        describe(both->first), describe(both->second)));
  }
}

}  // namespace rivno::detail
