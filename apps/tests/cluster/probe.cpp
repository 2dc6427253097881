// Prints what Rivno makes of the place where it runs. The first argument is one of:
//   finalize STATUS   a sum, in a program that starts and finalises MPI itself and returns STATUS
//   parts STATUS      the same, but rank 0 has no Runtime, and the odd and the even ranks have one
//   each early             at the lowest thread level, the last rank skips a barrier threads what
//   workers may use, and what the main thread has after the run threads unsafe    the same for a
//   task that is not thread_safe alone             the workers of a Runtime that has this rank
//   alone distances [FILE]  the levels by which each rank is apart from rank 0, with FILE as
//   --topology
#include <cblas.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <iostream>
#include <rivno/cores.hpp>
#include <rivno/rivno.hpp>
#include <set>
#include <string>
#include <thread>

#include "config/placement.hpp"

namespace {

std::string resources_of_thread() {
  int team = 0;
#pragma omp parallel reduction(+ : team)
  team = 1;
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof(cores), &cores);
  return "mask=" + std::to_string(CPU_COUNT(&cores)) + " openmp=" + std::to_string(team) +
         " blas=" + std::to_string(openblas_get_num_threads());
}

/// Gives a line for each different finding of the workers.
template <bool is_safe>
struct Inspect {
  static constexpr bool thread_safe = is_safe;

  static std::vector<std::string> compute(rivno::Interval /*piece*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    return {resources_of_thread() + " share=" + std::to_string(rivno::cores_of_worker())};
  }
  static std::vector<std::string> merge(std::vector<std::string> left,
                                        const std::vector<std::string>& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
  }
};

template <bool is_safe>
void print_threads() {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const auto findings = runtime.run(Inspect<is_safe>{}, rivno::Interval{0, 100});
  std::cout << "workers=" << runtime.threads() << '\n';
  for (const std::string& line : std::set(findings.begin(), findings.end()))
    std::cout << "inside: " << line << '\n';
  std::cout << "after: " << resources_of_thread() << '\n';
}

void print_sum(MPI_Comm comm) {
  rivno::Runtime runtime(comm);
  const auto sum =
      runtime.reduce({0, 1000}, std::int64_t{0}, [](std::int64_t i) { return i; }, std::plus<>{});
  if (runtime.is_root()) std::cout << sum << '\n';
}

void print_sums_of_parts() {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? 2 : rank % 2, rank, &part);
  if (rank != 0) print_sum(part);
  MPI_Comm_free(&part);
  // Ranks that send without receiving an answer are the ones that hang.
  const int last = ranks - 1;
  if (rank != last) MPI_Send(nullptr, 0, MPI_INT, last, 0, MPI_COMM_WORLD);
  for (int sender = 0; rank == last && sender < last; ++sender)
    MPI_Recv(nullptr, 0, MPI_INT, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 0) std::this_thread::sleep_for(std::chrono::milliseconds(500));
}

void end_early() {
  const rivno::Runtime runtime(MPI_COMM_WORLD, {.patience = 3});
  if (runtime.rank() < runtime.ranks() - 1) MPI_Barrier(MPI_COMM_WORLD);
}

void print_distances(const std::string& topology) {
  const auto world = rivno::detail::Communicator::duplicate(MPI_COMM_WORLD);
  const auto all = rivno::detail::discover_placement(world, {.topology = topology}).addresses;
  if (world.rank() != 0) return;
  for (const auto& own : all) std::cout << own.end() - std::ranges::mismatch(own, all[0]).in1;
  std::cout << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  const std::string argument = argc > 2 ? argv[2] : "";
  int provided = 0;
  MPI_Init_thread(&argc, &argv, mode == "early" ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE,
                  &provided);
  if (mode == "early") end_early();
  if (mode == "finalize") print_sum(MPI_COMM_WORLD);
  if (mode == "parts") print_sums_of_parts();
  if (mode == "threads") argument == "unsafe" ? print_threads<false>() : print_threads<true>();
  if (mode == "alone") std::cout << std::to_string(rivno::Runtime(MPI_COMM_SELF).threads()) + '\n';
  if (mode == "distances") print_distances(argument);
  MPI_Finalize();
  return mode == "finalize" || mode == "parts" ? std::stoi(argument) : 0;
}
