#include "shared_clock.hpp"

#include <limits>

#include "base/clock.hpp"

namespace rivno::detail {
namespace {

constexpr int clock_pings = 16;
constexpr int clock_tag = 0;

void answer_pings(const Communicator& comm, int from, double origin) {
  for (int ping = 0; ping < clock_pings; ++ping) {
    MPI_Recv(nullptr, 0, MPI_BYTE, from, clock_tag, comm.get(), MPI_STATUS_IGNORE);
    const double elapsed = now_seconds() - origin;
    MPI_Send(&elapsed, 1, MPI_DOUBLE, from, clock_tag, comm.get());
  }
}

// The quickest round trip leaves the least room for error.
double origin_by_pings(const Communicator& comm) {
  double origin = 0;
  double quickest = std::numeric_limits<double>::infinity();
  for (int ping = 0; ping < clock_pings; ++ping) {
    double elapsed = 0;
    const double sent = now_seconds();
    MPI_Sendrecv(nullptr, 0, MPI_BYTE, 0, clock_tag, &elapsed, 1, MPI_DOUBLE, 0, clock_tag,
                 comm.get(), MPI_STATUS_IGNORE);
    const double trip = now_seconds() - sent;
    if (trip >= quickest) continue;
    quickest = trip;
    origin = sent + trip / 2 - elapsed;
  }
  return origin;
}

}  // namespace

double own_time_at(const Communicator& comm, double time_of_root) {
  const int first = comm.first_rank_on_host();
  const std::vector<int> firsts = comm.all_gather(first);
  double origin = time_of_root;
  for (int rank = 1; rank < comm.size(); ++rank) {
    if (firsts[rank] != rank) continue;
    if (comm.rank() == 0) answer_pings(comm, rank, origin);
    if (comm.rank() == rank) origin = origin_by_pings(comm);
  }
  return comm.all_gather(origin)[first];
}

}  // namespace rivno::detail
