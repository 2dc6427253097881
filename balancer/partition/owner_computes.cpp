#include "owner_computes.hpp"

#include <algorithm>

namespace rivno::detail {
namespace {

// A branch is cut into no more than this many pieces a rank, except to follow one border.
constexpr double most_pieces_a_rank = 1024;
// So that a branch's number fits 64 bits.
constexpr std::uint64_t most_depth = 62;

struct Branch {
  Piece piece;
  /// 1 for the root, and 2n and 2n + 1 below n.
  std::uint64_t number = 1;
  Holdings holdings;
  Cut left;
  Cut right;
};

int chief_holder(const Holdings& holdings) {
  return std::ranges::max_element(holdings, {}, &Holdings::value_type::second)->first;
}

// Only ranks that came down the parent can take the part, whatever a task says of it.
Holdings within(const Holdings& parent, Holdings part) {
  std::erase_if(part, [&](const auto& holding) { return !parent.contains(holding.first); });
  if (part.empty()) part[chief_holder(parent)] = 0;
  return part;
}

// Blocks then merge up the tree of ranks, and all before the cuts of `assignment_beside_tree`. By
// their depths in the split tree, which are often equal, they would merge one after another.
Cut cut_before_rank(CutId id, int rank, std::size_t ranks) {
  constexpr std::uint64_t above_first_cuts = 65;
  const Cut cut = first_cut(rank, ranks, [](std::size_t index) { return static_cast<int>(index); });
  return {id, above_first_cuts + cut.order, cut.home};
}

void append(Loan& work, Branch branch) {
  if (work.empty() || work.back().left.id != branch.right.id) {
    work.push_back({branch.left, branch.right, {}});
  }
  work.back().left = branch.left;
  work.back().pieces.push_back(std::move(branch.piece));
}

}  // namespace

std::optional<Assignment> assign_by_data(const Problem& problem, Piece& root,
                                         const FindHoldings& find,
                                         std::span<const double> capacities, int rank) {
  Holdings all = find(root);
  std::erase_if(all, [&](const auto& holding) { return capacities[holding.first] == 0; });
  std::vector<Piece> parts;
  // Where every piece needs the same data, there is nothing to go by.
  const auto is_as_whole = [&](const Piece& part) { return within(all, find(part)) == all; };
  if (all.empty() || !problem.split(root, parts) || std::ranges::all_of(parts, is_as_whole))
    return std::nullopt;
  const double least_items = double(root.size) / (most_pieces_a_rank * double(all.size()));

  Assignment assignment = assignment_beside_tree(rank, static_cast<int>(capacities.size()));
  // From right to left, as a loan is kept.
  std::vector<Branch> open;
  open.push_back(
      {std::move(root), 1, std::move(all), assignment.edges.first, assignment.edges.second});
  while (!open.empty()) {
    Branch branch = std::move(open.back());
    open.pop_back();
    if (!branch.holdings.contains(rank)) continue;
    const int chief = chief_holder(branch.holdings);
    if (branch.holdings.size() > 1 && branch.piece.path.depth() < most_depth &&
        problem.split(branch.piece, parts)) {
      Holdings left = within(branch.holdings, find(parts[0]));
      Holdings right = within(branch.holdings, find(parts[1]));
      const bool tells_apart = left != branch.holdings || right != branch.holdings;
      const bool one_border = left.size() == 1 || right.size() == 1;
      if (tells_apart && (one_border || double(branch.piece.size) > least_items)) {
        Cut middle{{1, branch.number}, parts[0].right_order, chief};
        if (problem.mode != MergeMode::reproducible)
          middle = cut_before_rank(middle.id, right.begin()->first, capacities.size());
        const std::uint64_t number = 2 * branch.number;
        open.push_back({std::move(parts[0]), number, std::move(left), branch.left, middle});
        open.push_back({std::move(parts[1]), number + 1, std::move(right), middle, branch.right});
        continue;
      }
    }
    if (chief == rank) append(assignment.work, std::move(branch));
  }
  return assignment;
}

}  // namespace rivno::detail
