#include "methods.hpp"

#include <mpi.h>
#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <chrono>
#include <thread>

namespace baselines {
namespace {

double total_of(double own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return own;
}

// The master computes too, in parts of a chunk so that nobody waits long for an answer.
double serve(const Sum& sum, std::int64_t chunk) {
  const std::int64_t own_chunk = std::max<std::int64_t>(chunk / 16, 1);
  double own = 0;
  std::int64_t next = 0;
  for (int workers = world_size() - 1; workers > 0 || next < sum.items;) {
    int asked = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &asked, &status);
    // A probe may look before it makes progress, and then only a second one sees the request.
    if (asked == 0) MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &asked, &status);
    if (asked != 0) {
      MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Send(&next, 1, MPI_INT64_T, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
      if (next >= sum.items) --workers;
      next += chunk;
    } else if (next < sum.items) {
      own += sum.over({next, std::min(next + own_chunk, sum.items)});
      next += own_chunk;
    }
  }
  return own;
}

// A worker asks for its next chunk before it starts the current one, which hides the round trip.
double work(const Sum& sum, std::int64_t chunk) {
  double own = 0;
  rivno::Interval current{0, 0};
  do {
    MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    own += sum.over(current);
    MPI_Recv(&current.begin, 1, MPI_INT64_T, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    current.end = std::min(current.begin + chunk, sum.items);
  } while (current.begin < sum.items);
  return own;
}

}  // namespace

void with_tbb_threads(int threads, const std::function<void()>& body) {
  if (threads == 0) threads = tbb::info::default_concurrency();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute([&] {
    tbb::parallel_for(0, 4 * threads,
                      [](int) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); });
    body();
  });
}

double by_tbb(const Sum& sum) {
  using Range = tbb::blocked_range<std::int64_t>;
  return tbb::parallel_reduce(
      Range(0, sum.items), 0.0,
      [&](const Range& range, double before) {
        return before + sum.over({range.begin(), range.end()});
      },
      std::plus<>{});
}

double by_static_blocks(const Sum& sum) {
  const std::int64_t ranks = world_size();
  const auto start = [&](std::int64_t rank) {
    return sum.items / ranks * rank + std::min(rank, sum.items % ranks);
  };
  return total_of(sum.over({start(world_rank()), start(world_rank() + 1)}));
}

double by_master_and_workers(const Sum& sum, std::int64_t chunks_a_rank) {
  const std::int64_t chunk = std::max<std::int64_t>(sum.items / world_size() / chunks_a_rank, 1);
  return total_of(world_rank() == 0 ? serve(sum, chunk) : work(sum, chunk));
}

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

}  // namespace baselines
