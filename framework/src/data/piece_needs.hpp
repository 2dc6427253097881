// What a job's start takes from the needs of its pieces.
#pragma once

#include <rivno/detail/work.hpp>

#include "balancer/partition/owner_computes.hpp"

namespace rivno::detail {

/// By the first spread array that the piece changes, or else the first that it reads.
Holdings holdings_of(const Work& work, const Piece& piece);

/// Throws Error where the two smallest pieces at the middle of the root need the same element, and
/// one of them writes it.
void refuse_overlapping_pieces(const Work& work, const Piece& root);

}  // namespace rivno::detail
