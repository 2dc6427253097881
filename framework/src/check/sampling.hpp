// Chooses the pieces that a check tries, in a bounded time whatever the problem's size.
#pragma once

#include <functional>

#include "harness.hpp"

namespace rivno::detail {

/// Gives the law that a piece breaks, with its evidence. It may throw Unjudged.
using Examiner = std::function<std::optional<Violation>(const Piece&)>;

struct SamplingPlan {
  double seconds = 1;
  /// Ranks that can compute any piece try different ones, after the first few.
  int rank = 0;
  int ranks = 1;
  /// Runs of one task try different ones too.
  std::uint64_t seed = 0;
  /// Of a piece without a size.
  std::uint64_t most_leaves = 1 << 10;
  bool leaves_only = false;
};

/// Each sample goes down to a leaf, and back up for as long as pieces are quick. A piece that fails
/// gives way to any part of it that fails too.
CheckResults check_samples(Harness& harness, const SamplingPlan& plan, const Examiner& examine);

/// Some leaves from all over the problem.
std::vector<Piece> scattered_leaves(const Harness& harness);

}  // namespace rivno::detail
