#include "plan.hpp"

#include <algorithm>
#include <bit>
#include <sstream>

namespace rivno::detail {

std::optional<std::string> objection(const Plan& plan) {
  if (has_single_donor(plan.balance) && plan.distribute == Distribute::cyclic) {
    return "--distribute=cyclic makes no sense with --balance=single or single-split, which deal "
           "each rank one piece and keep the rest on rank 0; use block or weighted";
  }
  if (has_single_donor(plan.balance) && plan.pieces == 1) {
    return "--pieces=1 makes no sense with --balance=single or single-split, since rank 0 would "
           "have nothing left to hand out; use 2 or more";
  }
  if (plan.presplit == Presplit::mixed && plan.pieces == 1) {
    return "--pieces=1 makes no sense with --presplit=mixed, since smaller pieces must follow the "
           "first; use 2 or more";
  }
  if (plan.balance == Balance::none && plan.presplit == Presplit::mixed &&
      plan.distribute == Distribute::block) {
    return "--presplit=mixed makes no sense with --balance=none and --distribute=block, since the "
           "small pieces would all go to the last ranks and even out nothing; use cyclic or "
           "weighted";
  }
  return std::nullopt;
}

std::optional<std::string> objection(const Plan& plan, const std::vector<int>& hierarchy,
                                     int ranks) {
  if (auto reason = objection(plan)) return reason;
  std::ostringstream text;
  constexpr std::int64_t most_pieces_in_all = 1 << 22;
  if (std::int64_t{plan.pieces} * ranks > most_pieces_in_all) {
    text << "--pieces=" << plan.pieces << " on " << ranks << " ranks is too many; the limit is "
         << most_pieces_in_all << " in all";
    return text.str();
  }
  double declared = 1;
  for (const int level : hierarchy) declared *= std::max(level, 0);
  if (hierarchy.empty() || declared == ranks) return std::nullopt;
  text << "--hierarchy=" << hierarchy.front();
  for (std::size_t level = 1; level < hierarchy.size(); ++level) text << 'x' << hierarchy[level];
  text.precision(0);
  text << " declares " << std::fixed << declared << " ranks, but the job has " << ranks;
  return text.str();
}

int pieces_per_rank(const Plan& plan, int ranks) {
  if (plan.pieces > 0) return plan.pieces;
  if (plan.presplit == Presplit::mixed) return 8;
  // Halving gives equal blocks at once only to a power of two.
  const bool even = std::has_single_bit(static_cast<unsigned>(ranks));
  const bool is_one_block =
      is_all_to_all(plan.balance) && plan.distribute == Distribute::block && even;
  return is_one_block ? 1 : strategy_of(plan.balance).pieces_per_rank;
}

bool has_usual_start(const Plan& plan) {
  const Plan usual;
  return !has_single_donor(plan.balance) && plan.presplit == usual.presplit &&
         plan.distribute == usual.distribute && plan.pieces == usual.pieces;
}

}  // namespace rivno::detail
