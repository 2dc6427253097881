#include "own_block.hpp"

#include <algorithm>
#include <cmath>

#include "balancer/core/random.hpp"

namespace rivno::detail {
namespace {

// A piece is not split for the sake of less than this part of a block.
constexpr double tolerance = 1.0 / 64;
// A `split` that peels off single items would otherwise go through them all. Thieves do the rest.
constexpr int most_levels = 256;

struct BlockBranch {
  Piece piece;
  /// Where it lies, in blocks from the left. Parts divide this by their sizes.
  double from = 0;
  double to = 0;
  /// The blocks that reach into it. They lie within its parent's, whatever the rounding, so the
  /// rank that owns a piece always comes down to it.
  int first = 0;
  int last = 0;
  int level = 0;
  /// The same on every rank, and different for every branch.
  std::uint64_t name = 0;
  Cuts cuts{};

  [[nodiscard]] int block_at(double place) const {
    return std::clamp(static_cast<int>(std::floor(place)), first, last);
  }
};

// From right to left.
void add_parts(const BlockBranch& parent, std::vector<Piece>& parts,
               std::vector<BlockBranch>& open) {
  double total = 0;
  for (const Piece& part : parts) total += weight_of(part);
  const auto name_of = [&](std::size_t index) { return scramble(parent.name + index + 1); };
  double to = parent.to;
  Cut right = parent.cuts.second;
  for (std::size_t index = parts.size(); index-- > 0;) {
    const double width = (parent.to - parent.from) * weight_of(parts[index]) / total;
    const double from = index == 0 ? parent.from : std::max(to - width, parent.from);
    const double margin = std::min(tolerance, (to - from) / 2);
    const int first = parent.block_at(from + margin);
    const int last = std::max(first, parent.block_at(to - margin));
    const Cut left = index == 0
                         ? parent.cuts.first
                         : Cut{{1, name_of(index)}, parts[index - 1].right_order, parent.first};
    open.push_back({std::move(parts[index]), from, to, first, last, parent.level + 1,
                    name_of(index), Cuts{left, right}});
    to = from;
    right = left;
  }
}

// The block's pieces from left to right, between the cuts that the split tree has there.
WorkRange descend_to_block(const Problem& problem, BlockBranch root, int block) {
  WorkRange range;
  std::vector<Piece> parts;
  std::vector<BlockBranch> open;
  open.push_back(std::move(root));
  while (!open.empty()) {
    BlockBranch branch = std::move(open.back());
    open.pop_back();
    if (block < branch.first || block > branch.last) continue;
    if (branch.first < branch.last && branch.level < most_levels &&
        problem.split(branch.piece, parts)) {
      add_parts(branch, parts, open);
    } else if (branch.block_at((branch.from + branch.to) / 2) == block) {
      if (range.pieces.empty()) range.left = branch.cuts.first;
      range.right = branch.cuts.second;
      range.pieces.push_back(std::move(branch.piece));
    }
  }
  return range;
}

}  // namespace

bool starts_from_blocks(const Problem& problem, const Plan& plan) {
  return problem.sized && has_usual_start(plan);
}

BlockRequest block_request(std::span<const double> capacities, int rank) {
  const auto count_able = [](std::span<const double> some) {
    return static_cast<int>(std::ranges::count_if(some, [](double own) { return own > 0; }));
  };
  return {rank, static_cast<int>(capacities.size()), count_able(capacities),
          capacities[rank] > 0 ? count_able(capacities.first(rank)) : -1};
}

Assignment assign_block(const Problem& problem, Piece root, const BlockRequest& request) {
  Assignment assignment = assignment_beside_tree(request.rank, request.ranks);
  WorkRange range = descend_to_block(problem,
                                     {.piece = std::move(root),
                                      .to = double(request.blocks),
                                      .last = request.blocks - 1,
                                      .cuts = assignment.edges},
                                     request.block);
  // Only a reproducible job needs the tree's own cuts. Those between ranks close in fewer steps.
  if (problem.mode != MergeMode::reproducible)
    return own_assignment(std::move(range.pieces), request.rank, request.ranks);
  std::ranges::reverse(range.pieces);
  if (!range.pieces.empty()) assignment.work.push_back(std::move(range));
  return assignment;
}

}  // namespace rivno::detail
