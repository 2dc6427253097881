// The three stages that a user chooses, and the table of combinations that make sense.
#pragma once

#include <optional>
#include <rivno/choices.hpp>
#include <string>
#include <vector>

namespace rivno::detail {

struct Plan {
  Balance balance = Balance::all_topo;
  Presplit presplit = Presplit::equal;
  Distribute distribute = Distribute::block;
  /// Pieces a rank in the pre-split; 0 leaves it to the strategy.
  int pieces = 0;
};

constexpr bool has_single_donor(Balance balance) {
  return balance == Balance::single || balance == Balance::single_split;
}

constexpr bool is_all_to_all(Balance balance) {
  return balance == Balance::all || balance == Balance::all_topo;
}

/// Why the combination makes no sense, or nothing when it is allowed.
std::optional<std::string> objection(const Plan& plan);
/// The same for a job of `ranks`, on a declared `hierarchy` if that is not empty.
std::optional<std::string> objection(const Plan& plan, const std::vector<int>& hierarchy,
                                     int ranks);

int pieces_per_rank(const Plan& plan, int ranks);

}  // namespace rivno::detail
