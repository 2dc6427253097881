// Aligns the ranks' clocks, for a trace.
#pragma once

#include "mpi/communicator.hpp"

namespace rivno::detail {

/// Collective. This rank's `now_seconds` at the moment when rank 0's was `time_of_root`, which only
/// rank 0 need know. It is exact on rank 0's host, and within half a round trip elsewhere.
double own_time_at(const Communicator& comm, double time_of_root);

}  // namespace rivno::detail
