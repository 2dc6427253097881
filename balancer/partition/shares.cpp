#include "shares.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace rivno::detail {
namespace {

// The start of part `index` of `count`. Every bit of a bound costs a split and a smaller piece.
std::uint64_t even_bound(std::uint64_t begin, std::uint64_t end, int index, int count) {
  if (index == count) return end;
  const std::uint64_t step = std::bit_floor(std::max<std::uint64_t>((end - begin) / count / 16, 1));
  return std::max(begin, (begin + (end - begin) * index / count) / step * step);
}

struct Descent {
  /// The subtree covers `leaves` leaves from `leaf` on, and `size` items from `first` on.
  void visit(std::uint64_t leaf, std::uint64_t leaves, std::uint64_t first, std::uint64_t size,
             SplitPath path) {
    if (last < std::int64_t(std::max(leaf, share.begin))) return;
    if (leaves == 1 || (share.stride == 1 && leaf >= share.begin && leaf + leaves <= share.end)) {
      pieces.push_back({make(first, size), path, size});
      last -= std::int64_t(leaves * share.stride);
      return;
    }
    visit(leaf + leaves / 2, leaves / 2, first + size / 2, size - size / 2, path.right());
    visit(leaf, leaves / 2, first, size / 2, path.left());
  }

  const Share& share;
  const MakeInterval& make;
  /// The rightmost of the share's leaves that has no piece yet.
  std::int64_t last;
  std::vector<Piece> pieces{};
};

}  // namespace

std::optional<std::vector<Share>> shares_of_rank(const ShareRequest& request, ShortRun run,
                                                 MergeMode mode, const Layout& layout) {
  const int own = run.shares(request.workers);
  const std::uint64_t all = std::uint64_t(own) * request.ranks;
  constexpr std::uint64_t most_leaves = std::uint64_t{1} << 32;
  const std::uint64_t leaves = std::bit_floor(std::min(request.items, most_leaves));
  const bool is_exact = leaves == request.items && leaves >= all && leaves % all == 0;
  if (all == 1 || (leaves < 8 * all && !is_exact)) return std::nullopt;

  // Or the terms of an alternating sum would not cancel within a share.
  constexpr std::uint64_t least_stripe_leaves = 4;
  std::vector<Share> shares;
  shares.reserve(own);
  if (const std::uint64_t stripes =
          std::min(std::bit_ceil(all * run.stripes()), leaves / least_stripe_leaves);
      mode == MergeMode::commutative && stripes >= 8 * all) {
    for (int index = 0; index < own; ++index) {
      shares.push_back(
          {std::countr_zero(stripes), std::uint64_t(request.rank) * own + index, stripes, all});
    }
    return shares;
  }

  std::uint64_t begin = even_bound(0, leaves, request.rank, request.ranks);
  std::uint64_t end = even_bound(0, leaves, request.rank + 1, request.ranks);
  if (!layout.empty()) {
    const Extent block = block_of(layout, request.rank, request.ranks);
    begin = static_cast<std::uint64_t>(std::round(block.from * double(leaves)));
    end = static_cast<std::uint64_t>(std::round(block.to * double(leaves)));
  }
  for (int index = 0; index < own; ++index) {
    const Share share{std::countr_zero(leaves), even_bound(begin, end, index, own),
                      even_bound(begin, end, index + 1, own)};
    if (share.begin < share.end) shares.push_back(share);
  }
  return shares;
}

std::vector<Piece> pieces_of_share(const Share& share, std::uint64_t items,
                                   const MakeInterval& make) {
  const std::uint64_t strides = (share.end - 1 - share.begin) / share.stride;
  Descent descent{share, make, std::int64_t(share.begin + strides * share.stride)};
  // With room for the splits of the first piece.
  descent.pieces.reserve(4 + (share.stride > 1 ? strides : 0));
  descent.visit(0, std::uint64_t{1} << share.depth, 0, items, {});
  return std::move(descent.pieces);
}

}  // namespace rivno::detail
