// Timing and memory readings for the benchmarks.
#pragma once

#include <mpi.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <vector>

namespace bench {

/// A clock that the ranks of one machine share, and that any thread may read.
inline double machine_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Collective.
inline double most_of_any_rank(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

/// The seconds that `action` takes on its slowest rank, from a common start.
template <class Action>
double timed(const Action& action) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double began = MPI_Wtime();
  action();
  return most_of_any_rank(MPI_Wtime() - began);
}

inline double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(share * static_cast<double>(values.size() - 1))];
}

inline double median(const std::vector<double>& values) { return quantile(values, 0.5); }

/// The most memory that this process has had.
inline double peak_mib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

}  // namespace bench
