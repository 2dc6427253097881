// The first stage: cutting the root into pieces. Every rank does it alike, so nothing is sent.
#pragma once

#include <rivno/detail/piece.hpp>
#include <vector>

#include "balancer/policy/plan.hpp"

namespace rivno::detail {

/// The pieces from left to right; fewer than planned where the problem will not split further.
std::vector<Piece> presplit(const Problem& problem, Piece root, const Plan& plan, int ranks);

/// The same for the pieces of a snapshot.
std::vector<Piece> presplit_remains(const Problem& problem, std::vector<Piece> pieces,
                                    const Plan& plan, int ranks);

}  // namespace rivno::detail
