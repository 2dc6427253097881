// What every task must obey, tried on sampled pieces.
#pragma once

#include "sampling.hpp"

namespace rivno::detail {

/// The first law that the piece breaks. Those that others rest on come first.
std::optional<Violation> broken_law(Harness& harness, const Piece& piece);

/// The same pieces on the CPU and on a GPU. The offer's first executor is used on the calling
/// thread, and is of no use afterwards.
CheckResults compare_devices(Harness& harness, SamplingPlan plan, GpuOffer& offer);

inline constexpr std::size_t most_compared_samples = 64;

/// Adds a violation where `more`, from other ranks, has another result for one of the `samples`.
/// Those that it alone has join them.
void compare_ranks(const Work& work, std::vector<Sample>& samples, std::vector<Sample> more,
                   double tolerance, CheckResults& results);

}  // namespace rivno::detail
