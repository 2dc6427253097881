#include "initial_partition.hpp"

#include "balancer/partition/presplit.hpp"
#include "data/buffer_set.hpp"

namespace rivno::detail {

namespace {

bool has_usual_start(const Plan& plan) {
  const Plan usual;
  return !has_single_donor(plan.balance) && plan.presplit == usual.presplit &&
         plan.distribute == usual.distribute && plan.pieces == usual.pieces;
}

}  // namespace

bool allows_layout(const Work& work, const Plan& plan) {
  return work.start == Start::shared_root && work.sized && work.mode != MergeMode::reproducible &&
         !work.has_needs && work.idle_ranks.empty() && plan.balance != Balance::none &&
         has_usual_start(plan);
}

Assignment initial_assignment(Work& work, Piece root, const Plan& plan, const Layout& layout,
                              std::span<const double> capacities, int rank, int ranks) {
  if (!layout.empty()) {
    return own_assignment(pieces_in_block(work, std::move(root), {layout[rank], layout[rank + 1]}),
                          rank, ranks);
  }
  if (work.start == Start::shared_root) {
    if (work.has_needs && has_usual_start(plan)) {
      const auto find = [&](const Piece& piece) { return holdings_of(work, piece); };
      if (auto assignment = assign_by_data(work, root, find, capacities, rank))
        return std::move(*assignment);
    }
    const auto able = static_cast<int>(able_ranks(capacities).size());
    return deal(presplit(work, std::move(root), plan, able), plan, work.mode, capacities, rank);
  }
  std::vector<Piece> mine;
  Opaque result;
  if (work.start == Start::own_result) {
    result = std::move(root.value);
  } else if (root.size > 0) {
    mine.push_back(std::move(root));
  }
  Assignment assignment = own_assignment(std::move(mine), rank, ranks);
  if (result) assignment.done.front().result = std::move(result);
  return assignment;
}

Assignment resumed_assignment(const Work& work, std::vector<Piece> remains, const Plan& plan,
                              std::span<const double> capacities, int rank) {
  const auto able = static_cast<int>(able_ranks(capacities).size());
  return deal(presplit_remains(work, std::move(remains), plan, able), plan, work.mode, capacities,
              rank);
}

}  // namespace rivno::detail
