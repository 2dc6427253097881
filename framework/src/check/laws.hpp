// What every task must obey, tried on one piece.
#pragma once

#include "bench.hpp"

namespace rivno::detail {

/// The first law that the piece breaks. Those that others rest on come first.
std::optional<Breach> broken_law(Bench& bench, const Piece& piece);

inline constexpr std::size_t most_compared_samples = 64;

/// Adds a breach where `more`, from other ranks, has another result for one of the `samples`. Those
/// that it alone has join them.
void compare_ranks(const Work& work, std::vector<Sample>& samples, std::vector<Sample> more,
                   double tolerance, CheckVerdict& verdict);

}  // namespace rivno::detail
