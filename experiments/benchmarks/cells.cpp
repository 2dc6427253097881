// `for_each` beside the plain local loop, step for step.
#include <rivno/rivno.hpp>
#include <string_view>

#include "program.hpp"
#include "timing.hpp"

namespace {

struct Cell {
  double value = 0.5;
  std::int64_t rounds = 0;
};

// Not inlined, so that both loops run the very same code.
[[gnu::noinline]] void update(Cell& cell) {
  double x = cell.value;
  for (std::int64_t i = 0; i < cell.rounds; ++i) x = 3.9 * x * (1 - x);
  cell.value = x;
}

// The rounds per cell at which a rank's loop takes `seconds`, while all ranks are busy.
double rounds_for(double seconds, std::int64_t count) {
  double rounds = 100;
  for (int pass = 0; pass < 3; ++pass) {
    std::vector<Cell> cells(count, {0.5, static_cast<std::int64_t>(rounds)});
    std::vector<double> times(7);
    for (double& time : times) time = bench::timed([&] { std::ranges::for_each(cells, update); });
    rounds *= seconds / bench::median(times);
  }
  return rounds;
}

int measure(int argc, char** argv) {
  apps::Program program(
      argc, argv,
      {"bench-cells",
       "Times for_each and the plain loop on the same cells, in turns, at one thread a rank.\n"
       "efficiency is the plain loop's time summed over the ranks, over ranks times for_each's.",
       "--step-seconds=0.1 --hot-share=0.9"});
  double step_seconds = 0.01;
  double hot_share = 0;
  std::int64_t count = 10'000;
  std::int64_t steps = 100;
  std::string init = "serialized";
  program.flag("step-seconds", step_seconds, {1e-5, 100}, "a step's time if it were balanced");
  program.flag("hot-share", hot_share, {0, 1}, "of the cost on an eighth of the ranks; 0 is even");
  program.flag("cells", count, {1, 100'000'000}, "a rank");
  program.flag("steps", steps, {1, 1'000'000}, "of each kind");
  program.flag("init", init, {"serialized", "plain"}, "MPI_Init_thread or MPI_Init");

  return program.run([&](rivno::Runtime& runtime) {
    const int ranks = runtime.ranks();
    const int hot_ranks = std::max(1, ranks / 8);
    double weight = 1;
    if (hot_share > 0) {
      weight = runtime.rank() < hot_ranks ? hot_share * ranks / hot_ranks
                                          : (1 - hot_share) * ranks / (ranks - hot_ranks);
    }
    const double rounds = weight * rounds_for(step_seconds, count);
    std::vector<Cell> plain(count, {0.5, static_cast<std::int64_t>(rounds)});
    std::vector<Cell> balanced = plain;

    std::vector<double> plain_seconds;
    std::vector<double> own_seconds;
    std::vector<double> balanced_seconds;
    for (std::int64_t step = 0; step < steps; ++step) {
      plain_seconds.push_back(bench::timed([&] {
        const double began = MPI_Wtime();
        for (Cell& cell : plain) update(cell);
        own_seconds.push_back(MPI_Wtime() - began);
      }));
      balanced_seconds.push_back(
          bench::timed([&] { runtime.for_each(std::span(balanced), update); }));
    }
    if (!std::ranges::equal(plain, balanced, {}, &Cell::value, &Cell::value)) {
      throw std::logic_error("for_each and the plain loop disagree");
    }
    double work_seconds = bench::median(own_seconds);
    MPI_Allreduce(MPI_IN_PLACE, &work_seconds, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    const double seconds = bench::median(balanced_seconds);
    program.result("plain_seconds", bench::median(plain_seconds));
    program.result("for_each_seconds", seconds);
    program.result("ratio", seconds / bench::median(plain_seconds));
    program.result("efficiency", work_seconds / (ranks * seconds));
  });
}

}  // namespace

int main(int argc, char** argv) {
  // This flag is needed before any can be parsed.
  const bool plain = std::count(argv, argv + argc, std::string_view("--init=plain")) > 0;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, plain ? MPI_THREAD_SINGLE : MPI_THREAD_SERIALIZED, &provided);
  const int status = measure(argc, argv);
  MPI_Finalize();
  return status;
}
