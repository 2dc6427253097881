// One launch of scripts/soak: many short runs, on one Runtime after another.
// Usage: soak SEED RUNS [CHECKPOINT]. With a checkpoint they are on one Runtime, which goes on from
// the sitting before. SOAK_SITTING then numbers it, and SOAK_SIGNAL is term, kill or none. Those
// are no arguments, since a checkpoint may refuse a launch whose arguments have changed.
#include <cstdlib>
#include <iostream>

#include "judge.hpp"
#include "sitting.hpp"
#include "watchdog.hpp"

namespace soak {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : throw std::runtime_error(std::string(name) + " is not set");
}

void play(std::uint64_t seed, int runs, Watchdog& watchdog) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Random random(seed);
  for (int run = 0; run < runs;) {
    const rivno::Options options = draw_options(random, ranks);
    const int end = run + 1 + random.below(12);
    // It is gone for the last one or two of this Runtime's runs.
    const int leaver = ranks > 1 && random.below(4) == 0 ? random.below(ranks) : -1;
    const int leaves_at = leaver < 0 ? end : end - 1 - random.below(2);
    watchdog.watch("a Runtime for run " + std::to_string(run) + " (" + describe(options) + ")");
    std::optional<rivno::Runtime> runtime(std::in_place, MPI_COMM_WORLD, options);
    const int rank = runtime->rank();
    for (; run < std::min(end, runs); ++run) {
      const Call call = pick(random, calls());
      const Trial trial(random, rank, ranks);
      const Random details(random.next());
      const bool deserted = run >= leaves_at;
      watchdog.watch(describe(run, call, trial, options) + (deserted ? " after a rank left" : ""));
      if (deserted && rank == leaver) runtime.reset();
      if (!runtime) continue;
      const std::string complaint =
          judge(*runtime, call, trial, details, deserted ? std::optional(leaver) : std::nullopt);
      if (!complaint.empty()) watchdog.fail(complaint);
    }
  }
}

}  // namespace
}  // namespace soak

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::cerr << "Usage: soak SEED RUNS [CHECKPOINT]\n";
    return 2;
  }
  const std::uint64_t seed = std::stoull(argv[1]);
  soak::Watchdog watchdog;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, seed % 3 == 0 ? MPI_THREAD_FUNNELED : MPI_THREAD_SERIALIZED,
                  &provided);
  const int runs = std::stoi(argv[2]);
  try {
    if (argc == 3) {
      soak::play(seed, runs, watchdog);
    } else {
      soak::sit({seed, runs, argv[3], std::stoi(soak::variable("SOAK_SITTING")),
                 soak::variable("SOAK_SIGNAL")},
                watchdog);
    }
  } catch (const std::exception& error) {
    watchdog.fail(error.what());
  }
  watchdog.watch("MPI_Finalize");
  MPI_Finalize();
}
