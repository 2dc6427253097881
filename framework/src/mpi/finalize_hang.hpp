// Keeps MPICH 4 with UCX over TCP from hanging in MPI_Finalize.
//
// There each rank sends a flush request to every rank that it has ever sent to. It answers requests
// only until its own are answered, and then blocks in the launcher's barrier. So a request that
// comes later is never answered. Rivno makes UCX go on answering during that barrier.
#pragma once

namespace rivno::detail {

/// At any time while MPI is running. It needs nothing from other ranks.
void prevent_hang_in_finalize();

}  // namespace rivno::detail
