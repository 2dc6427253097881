// bench-tracer: what the tracer adds to a call. Run it as: mpirun -n 2 rivno trace -- bench-tracer
// It alternates between the tracer's functions and the MPI library's own, so both meet the same
// noise.
#include <dlfcn.h>
#include <mpi.h>

#include <array>
#include <cstdio>
#include <vector>

#include "timing.hpp"

namespace {

/// The traced function, and the one behind it.
template <class Function>
std::array<Function*, 2> both_of(Function* traced, const char* name) {
  Dl_info library{};
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &library);
  void* const plain = dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
  if (plain == dlsym(RTLD_DEFAULT, name)) {
    std::fputs("bench-tracer: run it under rivno trace\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  return {reinterpret_cast<Function*>(plain), traced};
}

/// `step(1)` is traced and `step(0)` is not. Each has `calls` traced calls in a row.
template <class Step>
void compare_traced(const char* name, int calls, const Step& step) {
  constexpr int rounds = 201;
  constexpr int steps = 2000;
  std::array<std::vector<double>, 2> times;
  std::vector<double> added;
  for (int round = 0; round < rounds; ++round) {
    for (const int traced : {round % 2, 1 - round % 2}) {
      MPI_Barrier(MPI_COMM_WORLD);
      const double start = MPI_Wtime();
      for (int i = 0; i < steps; ++i) step(traced);
      times[traced].push_back((MPI_Wtime() - start) * 1e9 / steps / calls);
    }
    added.push_back(times[1].back() - times[0].back());
  }
  using bench::median;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) return;
  std::printf("%-36s %7.1f ns plain, %+5.1f ns traced, ratio %.3f\n", name, median(times[0]),
              median(added), 1 + median(added) / median(times[0]));
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks != 2) {
    std::fputs("bench-tracer: it needs two ranks\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  const auto send = both_of(MPI_Send, "PMPI_Send");
  const auto start = both_of(MPI_Start, "PMPI_Start");
  const auto sum = both_of(MPI_Allreduce, "PMPI_Allreduce");
  MPI_Comm reversed{};
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  double out = 0;
  double in = 0;

  const auto ping_pong = [&](MPI_Comm comm, int other, const auto& ping) {
    if (rank == 0) ping();
    MPI_Recv(&in, 1, MPI_DOUBLE, other, 0, comm, MPI_STATUS_IGNORE);
    if (rank == 1) ping();
  };
  compare_traced("ping-pong of 8 bytes, one way", 2, [&](int traced) {
    ping_pong(MPI_COMM_WORLD, 1 - rank,
              [&] { send[traced](&out, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD); });
  });
  compare_traced("the same on a sub-communicator", 2, [&](int traced) {
    ping_pong(reversed, rank, [&] { send[traced](&out, 1, MPI_DOUBLE, rank, 0, reversed); });
  });
  MPI_Request request{};
  MPI_Send_init(&out, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &request);
  compare_traced("the same with a persistent send", 2, [&](int traced) {
    ping_pong(MPI_COMM_WORLD, 1 - rank, [&] {
      start[traced](&request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    });
  });
  MPI_Request_free(&request);
  compare_traced("MPI_Allreduce of 8 bytes", 1, [&](int traced) {
    sum[traced](&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  });
  // With no waiting for the tracer's work to hide in.
  compare_traced("a message to the rank itself", 1, [&](int traced) {
    MPI_Irecv(&in, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, &request);
    send[traced](&out, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  });
  MPI_Comm_free(&reversed);
  MPI_Finalize();
}
