#include "daemon_warnings.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <iostream>

#include "text_file.hpp"

namespace farm {

void DaemonWarnings::add(std::int64_t job) {
  const std::lock_guard lock(mutex_);
  own_jobs_.insert(job);
}

void DaemonWarnings::print(const std::vector<Job>& jobs, const std::string& log_path) const {
  constexpr std::int64_t max_named = 3;
  std::int64_t count = std::ssize(own_jobs_);
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);

  std::string text;
  std::int64_t job = -1;
  for (std::int64_t named = 0; named < std::min(count, max_named); ++named) {
    // The next job in the file's order, whichever rank ran it.
    const auto own_next = own_jobs_.upper_bound(job);
    job = own_next != own_jobs_.end() ? *own_next : INT64_MAX;
    MPI_Allreduce(MPI_IN_PLACE, &job, 1, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD);
    text += fmt::format(
        "rivno-farm: the job on line {}, {}, started a daemon, which was killed when the job "
        "ended\n",
        jobs[job].line, cli::shown(jobs[job].command));
  }
  if (count > max_named) {
    text += fmt::format("rivno-farm: {} jobs in all had daemons killed; see daemons_killed in {}\n",
                        count, log_path);
  }

  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) std::cerr << text;
}

}  // namespace farm
