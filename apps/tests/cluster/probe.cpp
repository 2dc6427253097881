// Prints what Rivno makes of the place where it runs. The first argument is one of:
//   finalize STATUS   a sum, in a program that starts and finalises MPI itself and returns STATUS
//   early             at the lowest thread level, the last rank skips a barrier
//   threads           what workers may use, and what the main thread has after the run
//   threads unsafe    the same for a task that is not thread_safe
//   alone             the workers of a Runtime that has this rank alone
//   distances [FILE]  the levels by which each rank is apart from rank 0, with FILE as --topology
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

void print_sum() {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const auto sum =
      runtime.reduce({0, 1000}, std::int64_t{0}, [](std::int64_t i) { return i; }, std::plus<>{});
  if (runtime.is_root()) std::cout << sum << '\n';
}

void end_early() {
  const rivno::Runtime runtime(MPI_COMM_WORLD, {.patience = 3});
  if (runtime.rank() < runtime.ranks() - 1) MPI_Barrier(MPI_COMM_WORLD);
}

void print_distances(const std::string& topology) {
  const auto world = rivno::detail::Communicator::duplicate(MPI_COMM_WORLD);
  const auto all = rivno::detail::discover_placement(world, {.topology = topology}).addresses;
  // Only a Runtime keeps this MPI from hanging at the end.
  const rivno::Runtime runtime(MPI_COMM_WORLD);
  if (!runtime.is_root()) return;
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
  if (mode == "finalize") print_sum();
  if (mode == "threads") argument == "unsafe" ? print_threads<false>() : print_threads<true>();
  if (mode == "alone") std::cout << std::to_string(rivno::Runtime(MPI_COMM_SELF).threads()) + '\n';
  if (mode == "distances") print_distances(argument);
  MPI_Finalize();
  return mode == "finalize" ? std::stoi(argument) : 0;
}
