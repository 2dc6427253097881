// The usual start of a problem with sizes: an equal block for each rank, which splits only along
// its own block's two edges.
#pragma once

#include "distribution.hpp"

namespace rivno::detail {

/// Otherwise every rank makes the whole pre-split, and it is dealt.
bool starts_from_blocks(const Problem& problem, const Plan& plan);

struct BlockRequest {
  int rank = 0;
  int ranks = 1;
  /// One for each rank that computes.
  int blocks = 1;
  /// This rank's, or -1.
  int block = 0;
};

BlockRequest block_request(std::span<const double> capacities, int rank);

Assignment assign_block(const Problem& problem, Piece root, const BlockRequest& request);

}  // namespace rivno::detail
