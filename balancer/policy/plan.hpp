// The three stages that a user chooses, and the table of combinations that make sense.
#pragma once

#include <optional>
#include <rivno/choices.hpp>
#include <string>
#include <vector>

#include "strategies.hpp"

namespace rivno::detail {

struct Plan {
  Balance balance = Balance::all_topo;
  Presplit presplit = Presplit::equal;
  Distribute distribute = Distribute::block;
  /// Pieces a rank in the pre-split; 0 leaves it to the strategy.
  int pieces = 0;
};

/// Where a job's spare work is to be found.
struct StealPlan {
  Balance balance = Balance::all_topo;
  /// Rank 0 also has a reserve that opens little by little, so thieves ask there first.
  bool streamed = false;
  /// How many ranks this one asks at once. See `thief_breadth`.
  int breadth = 1;
  /// How long a rank waits before its first request.
  double delay_seconds = 0;
};

/// The user has chosen no pre-split and no distribution, and there is no single donor. Rivno may
/// then start from a distribution of its own.
bool has_usual_start(const Plan& plan);

/// Why the combination makes no sense, or nothing when it is allowed.
std::optional<std::string> objection(const Plan& plan);
/// The same for a job of `ranks`, on a declared `hierarchy` if that is not empty.
std::optional<std::string> objection(const Plan& plan, const std::vector<int>& hierarchy,
                                     int ranks);

int pieces_per_rank(const Plan& plan, int ranks);

}  // namespace rivno::detail
