// The first distribution of a short run: a share for each worker, which it makes for itself.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "balancer/policy/short_run.hpp"
#include "layout.hpp"

namespace rivno::detail {

/// Every `stride`th leaf from `begin` to before `end`, of the 2^depth at that depth of the split
/// tree. It has at least one.
struct Share {
  int depth = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t stride = 1;
};

/// A rank's place in a job whose ranks all have as many workers.
struct ShareRequest {
  std::uint64_t items = 0;
  int rank = 0;
  int ranks = 1;
  int workers = 1;
};

/// This rank's shares from left to right, for a problem whose pieces halve down to single items.
/// They are interleaved where the order of merges is free, and otherwise follow any `layout`. All
/// ranks get nothing where there are too few items to share evenly.
std::optional<std::vector<Share>> shares_of_rank(const ShareRequest& request, ShortRun run,
                                                 MergeMode mode, const Layout& layout);

/// Makes the value of a piece from its first item, counted from the root's, and its size.
using MakeInterval = std::function<Opaque(std::uint64_t first, std::uint64_t size)>;

/// The pieces that halving a root of `items` would give, from right to left as a range keeps them.
std::vector<Piece> pieces_of_share(const Share& share, std::uint64_t items,
                                   const MakeInterval& make);

}  // namespace rivno::detail
