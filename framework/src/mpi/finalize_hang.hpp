// Keeps MPICH 4 with UCX over TCP from hanging in MPI_Finalize.
//
// There each rank sends a flush request to every rank that it has ever sent to. It answers requests
// only until its own are answered, and then blocks in the launcher's barrier. So a request that
// comes later is never answered. None comes later if every rank waits for every other's answer, and
// sends its own requests before it answers any.
#pragma once

#include "communicator.hpp"

namespace rivno::detail {

/// Collective, on all ranks of the job.
[[nodiscard]] bool may_hang_in_finalize(const Communicator& world);

/// Collective on MPI_COMM_WORLD. MPI must make no more progress before it closes its connections.
void prevent_hang_in_finalize();

}  // namespace rivno::detail
