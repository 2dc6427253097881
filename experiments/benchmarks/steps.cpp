// A solver's loop of short steps, beside OpenMP's dynamic schedule within a rank and a cyclic
// distribution with MPI_Allreduce between ranks.
#include <fmt/format.h>

#include <cmath>
#include <rivno/rivno.hpp>
#include <thread>

#include "program.hpp"
#include "timing.hpp"

namespace {

constexpr std::int64_t items = 4096;

enum class Cost : std::uint8_t { even, hot, heavy_tailed };

/// A step's items, which take `turns` turns of a loop each on average.
struct Step {
  [[nodiscard]] int turns_of(std::int64_t item) const {
    if (cost == Cost::even) return turns;
    // An eighth of the items, which moves with each step, has three quarters of the cost.
    if (cost == Cost::hot)
      return (item + number * 997) % items < items / 8 ? 6 * turns : 2 * turns / 7;
    // Pareto with an index of 1.25, cut off at half of a 16th of the step.
    std::uint64_t bits = (item + number * items + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
    const double uniform = double((bits >> 40) + 1) / (1 << 24);
    return int(turns * std::min(0.25 * std::pow(uniform, -0.8), items / 32.0));
  }

  [[gnu::noinline]] double operator()(std::int64_t item) const {
    double x = 1 + double(item) * 1e-9;
    for (int turn = turns_of(item); turn > 0; --turn) x = x * 0.999999 + 1e-7;
    return x;
  }

  Cost cost;
  int turns;
  std::int64_t number;
};

double plain_sum(const Step& step, int rank, int ranks, int threads) {
  double sum = 0;
  if (threads > 1) {
#pragma omp parallel for schedule(dynamic, 16) reduction(+ : sum) num_threads(threads)
    for (std::int64_t i = rank; i < items; i += ranks) sum += step(i);
  } else {
    for (std::int64_t i = rank; i < items; i += ranks) sum += step(i);
  }
  if (ranks > 1) MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

/// Appends each step's seconds, and returns the sum of their results.
template <class Sum>
double time_steps(Step step, std::int64_t steps, std::vector<double>& seconds, const Sum& sum) {
  // The other side's threads stop spinning meanwhile.
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  MPI_Barrier(MPI_COMM_WORLD);
  double total = 0;
  for (; step.number < steps; ++step.number) {
    const double began = MPI_Wtime();
    total += sum(step);
    seconds.push_back(MPI_Wtime() - began);
  }
  return total;
}

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(
      argc, argv,
      {"bench-steps", "Times short repeated steps beside OpenMP and cyclic MPI.", "--threads=16"});
  std::int64_t steps = 60;
  std::int64_t rounds = 3;
  program.flag("steps", steps, {1, 1'000'000}, "in a round of each side");
  program.flag("rounds", rounds, {1, 1000}, "of each side, in turns");

  return program.run([&](rivno::Runtime& runtime) {
    for (const auto& [cost, name] : {std::pair{Cost::even, "even"},
                                     {Cost::hot, "hot"},
                                     {Cost::heavy_tailed, "heavy_tailed"}}) {
      for (const int turns : {200, 1000, 5000}) {
        std::vector<double> ours;
        std::vector<double> rivals;
        for (int round = 0; round < rounds; ++round) {
          const Step first{cost, turns, 0};
          const double sum = time_steps(first, steps, ours, [&](const Step& step) {
            return runtime.reduce({0, items}, 0.0, step);
          });
          const double expected = time_steps(first, steps, rivals, [&](const Step& step) {
            return plain_sum(step, runtime.rank(), runtime.ranks(), runtime.threads());
          });
          if (std::abs(sum - expected) > 1e-11 * expected) throw std::logic_error("a wrong sum");
        }
        const std::string label = fmt::format("{}_{}", name, turns);
        program.result(label + "_rival_microseconds", 1e6 * bench::median(rivals));
        program.result(label + "_speed_over_rival", bench::median(rivals) / bench::median(ours));
      }
    }
  });
}
