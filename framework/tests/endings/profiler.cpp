// A profiler in a shared library.
#include <mpi.h>

#include <cstdio>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names.
extern "C" int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  std::puts("the profiler saw MPI_Waitall");
  return PMPI_Waitall(count, requests, statuses);
}

extern "C" int MPI_Barrier(MPI_Comm comm) {
  std::puts("the profiler saw MPI_Barrier");
  return PMPI_Barrier(comm);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// Profilers report here, which is also what makes the linker keep their library.
extern "C" int MPI_Finalize() { return PMPI_Finalize(); }
