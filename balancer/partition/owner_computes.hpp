// The initial partition of a job whose data is spread: each piece starts where its data is.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "distribution.hpp"

namespace rivno::detail {

/// How much of a piece's data each rank holds, leaving out those that hold none.
using Holdings = std::map<int, double>;
using FindHoldings = std::function<Holdings(const Piece&)>;

/// A rank walks only the branches of the split tree that it has data for. Nothing, on every rank,
/// where the data gives no reason to prefer a rank with any capacity; `root` is then still there.
std::optional<Assignment> assign_by_data(const Problem& problem, Piece& root,
                                         const FindHoldings& find,
                                         std::span<const double> capacities, int rank);

}  // namespace rivno::detail
