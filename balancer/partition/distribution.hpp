// The second stage: dealing the pre-split pieces to the ranks.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "balancer/core/cut.hpp"
#include "balancer/policy/plan.hpp"
#include "shares.hpp"

namespace rivno::detail {

/// What a rank starts a job with.
struct Assignment {
  Loan work;
  /// What rank 0 hands out on request under a single-donor strategy.
  Loan reserve;
  /// A rank with no work has an empty partial result, so that no job ends until all are in it.
  std::vector<PartialResult> done;
  /// One for each of the first workers. Together they lie between `edges`.
  std::vector<Share> shares;
  Cuts edges;
  /// Any thread may call it, and several at once.
  std::function<std::vector<Piece>(const Share&)> pieces_of;
};

/// What a piece counts for in a distribution.
double weight_of(const Piece& piece);

/// The cut before range `index` of `count`. The initial partition's cuts close as a tree
/// with four branches, each on the owner of the leftmost range below it.
Cut first_cut(std::size_t index, std::size_t count, const std::function<int(std::size_t)>& owner);

/// Those with any capacity.
std::vector<int> able_ranks(std::span<const double> capacities);

/// The rank of each piece, given every rank's capacity. One with none gets no piece.
std::vector<int> assign(std::span<const Piece> pieces, Distribute rule,
                        std::span<const double> capacities);

Assignment deal(std::vector<Piece> pieces, const Plan& plan, MergeMode mode,
                std::span<const double> capacities, int rank);

/// Every rank's assignment at once, for a caller that simulates them all.
std::vector<Assignment> deal_all(std::vector<Piece> pieces, const Plan& plan, MergeMode mode,
                                 std::span<const double> capacities);

/// The assignment where each rank brings its own root, if any, and they stand in rank order.
Assignment own_assignment(std::vector<Piece> mine, int rank, int ranks);
/// The same for a rank's shares of a common root of `items`.
Assignment shared_assignment(std::vector<Share> shares, std::uint64_t items, MakeInterval make,
                             int rank, int ranks);
/// The start of an assignment whose cuts follow the split tree. The whole tree lies between
/// `edges`, and after it comes an empty partial result from each rank, which shows that it is in
/// the job.
Assignment assignment_beside_tree(int rank, int ranks);

}  // namespace rivno::detail
