#include "first_hand.hpp"

#include <rivno/balancer/presplit.hpp>

#include "data/parcel.hpp"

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

Hand first_hand(Work& work, Piece root, const Plan& plan, const Layout& layout,
                std::span<const double> capacities, int rank, int ranks) {
  if (!layout.empty()) {
    return own_hand(pieces_in_block(work, std::move(root), {layout[rank], layout[rank + 1]}), rank,
                    ranks);
  }
  if (work.start == Start::shared_root) {
    if (work.has_needs && has_usual_start(plan)) {
      const auto find = [&](const Piece& piece) { return holdings_of(work, piece); };
      if (auto hand = hand_by_data(work, root, find, capacities, rank)) return std::move(*hand);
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
  Hand hand = own_hand(std::move(mine), rank, ranks);
  if (result) hand.done.front().result = std::move(result);
  return hand;
}

Hand resumed_hand(const Work& work, std::vector<Piece> remains, const Plan& plan,
                  std::span<const double> capacities, int rank) {
  const auto able = static_cast<int>(able_ranks(capacities).size());
  return deal(presplit_remains(work, std::move(remains), plan, able), plan, work.mode, capacities,
              rank);
}

}  // namespace rivno::detail
