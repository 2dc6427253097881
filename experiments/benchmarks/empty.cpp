// The memory of an MPI program that does nothing, which bench-memory is measured against.
#include <iostream>

#include "timing.hpp"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const double peak_mib = bench::most_of_any_rank(bench::peak_mib());
  if (rank == 0) std::cout << "largest_peak_mib: " << peak_mib << '\n';
  MPI_Finalize();
}
