// One time step of a methane flame's chemistry: `for_each` beside each rank's plain local loop.
#include <omp.h>

#include <functional>
#include <rivno/rivno.hpp>
#include <string_view>
#include <thread>

#include "../timing.hpp"
#include "methane.hpp"
#include "program.hpp"

namespace {

/// The numbers `first`, `first + stride` and so on, below `end`.
struct CellNumbers {
  std::int64_t first;
  std::int64_t end;
  std::int64_t stride;
};

/// Some of `count` cells that are evenly spaced along a line through the flame.
class GasCells {
 public:
  GasCells(const methane::Flame& flame, std::int64_t count, CellNumbers numbers)
      : species_(flame.fractions.size()) {
    // The line is 8 mm long, and its last 1.5 mm lie behind the middle of the front.
    constexpr double begin = -6.5e-3;
    constexpr double end = 1.5e-3;
    const std::vector<double>& grid = flame.positions;
    for (std::int64_t number = numbers.first; number < numbers.end; number += numbers.stride) {
      const double position = std::lerp(begin, end, (double(number) + 0.5) / double(count));
      const auto right =
          std::upper_bound(grid.begin() + 1, grid.end() - 1, position) - grid.begin();
      const double weight = (position - grid[right - 1]) / (grid[right] - grid[right - 1]);
      const auto interpolate = [&](const std::vector<double>& profile) {
        return std::max(0.0, std::lerp(profile[right - 1], profile[right], weight));
      };
      numbers_.push_back(number);
      temperatures_.push_back(interpolate(flame.temperatures));
      pressures_.push_back(flame.pressure);
      for (const auto& profile : flame.fractions) fractions_.push_back(interpolate(profile));
    }
  }

  [[nodiscard]] std::int64_t size() const { return std::ssize(numbers_); }

  auto fields() {
    return rivno::fields(rivno::inout(temperatures_), rivno::in(pressures_),
                         rivno::inout(fractions_, species_));
  }

  void advance(std::int64_t i, methane::Reactor& reactor, double seconds) {
    reactor.advance(temperatures_[i], pressures_[i], {&fractions_[i * species_], species_},
                    seconds);
  }

  /// A sum of one hash for each cell, so the parts of a line add up alike however it is shared out.
  [[nodiscard]] std::uint64_t digest() const {
    std::uint64_t sum = 0;
    for (std::int64_t i = 0; i < size(); ++i) {
      std::vector<double> cell{double(numbers_[i]), temperatures_[i]};
      std::copy_n(&fractions_[i * species_], species_, std::back_inserter(cell));
      const auto* const bytes = reinterpret_cast<const char*>(cell.data());
      sum += std::hash<std::string_view>()({bytes, cell.size() * sizeof(double)});
    }
    return sum;
  }

 private:
  std::size_t species_;
  std::vector<std::int64_t> numbers_;
  std::vector<double> temperatures_;
  std::vector<double> pressures_;
  std::vector<double> fractions_;
};

struct Burn {
  double seconds;

  [[nodiscard]] methane::Reactor make_workspace() const { return {}; }
  // No member affects the reactors, so they are kept for all calls.
  [[nodiscard]] int fingerprint() const { return 0; }

  void operator()(double& temperature, const double& pressure, std::span<double> fractions,
                  methane::Reactor& reactor) const {
    reactor.advance(temperature, pressure, fractions, seconds);
  }
};

/// What a simulation does without Rivno. Each thread has one of the reactors.
void local_loop(GasCells& cells, std::span<methane::Reactor> reactors, double seconds) {
#pragma omp parallel for schedule(dynamic) num_threads(reactors.size())
  for (std::int64_t i = 0; i < cells.size(); ++i) {
    cells.advance(i, reactors[omp_get_thread_num()], seconds);
  }
}

/// A barrier that leaves the cores idle, so that it does not slow the serial loop.
void sleep_until_all_ranks_arrive() {
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  for (int done = 0; done == 0; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

template <class T>
T sum_over_ranks(T value, MPI_Datatype type) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, type, MPI_SUM, MPI_COMM_WORLD);
  return value;
}

/// One way to take the time step, on one distribution of the cells.
struct Variant {
  /// Every run starts from the same cells.
  void run() {
    GasCells advanced = cells;
    // The other side's threads stop spinning meanwhile.
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    double own_seconds = 0;
    seconds.push_back(bench::timed([&] {
      const double began = MPI_Wtime();
      step(advanced);
      own_seconds = MPI_Wtime() - began;
    }));
    summed_seconds.push_back(sum_over_ranks(own_seconds, MPI_DOUBLE));
    digests.push_back(sum_over_ranks(advanced.digest(), MPI_UINT64_T));
  }

  std::string name;
  const GasCells& cells;
  std::function<void(GasCells&)> step;
  std::vector<double> seconds{};
  /// Of all ranks, each until its own cells were done.
  std::vector<double> summed_seconds{};
  std::vector<std::uint64_t> digests{};
};

double median_ratio(std::vector<double> dividends, const std::vector<double>& divisors) {
  std::ranges::transform(dividends, divisors, dividends.begin(), std::divides());
  return bench::median(dividends);
}

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(
      argc, argv,
      {"bench-flame",
       "Times one step of a methane flame's chemistry with for_each, with each rank's own loop\n"
       "and with a serial loop, in turns. It fails if any digit differs between them.",
       "--threads=4"});
  std::int64_t count = 4096;
  std::int64_t rounds = 11;
  double time_step = 1e-5;
  program.flag("cells", count, {1, 10'000'000}, "of all ranks together");
  program.flag("rounds", rounds, {1, 1000}, "timings of each kind");
  program.flag("time-step", time_step, {1e-9, 1e-3}, "in seconds of the flame's time");

  return program.run([&](rivno::Runtime& runtime) {
    if (count < rounds) throw apps::UsageError("--cells must be at least --rounds");
    const int rank = runtime.rank();
    const int ranks = runtime.ranks();
    const methane::Flame flame = runtime.from_root(methane::solve_flame);
    // In blocks, a few ranks hold the whole front. Dealt out in turn, the same cells are an even
    // load.
    const GasCells blocks(flame, count, {count * rank / ranks, count * (rank + 1) / ranks, 1});
    const GasCells cyclic(flame, count, {rank, count, ranks});

    std::vector<methane::Reactor> reactors(runtime.threads());
    const auto locally = [&](GasCells& cells) { local_loop(cells, reactors, time_step); };
    const auto balanced = [&](GasCells& cells) {
      runtime.for_each(cells.fields(), Burn{time_step});
    };
    Variant local{"local", blocks, locally};
    Variant ours{"for_each", blocks, balanced};
    Variant even_local{"even_local", cyclic, locally};
    Variant even_ours{"even_for_each", cyclic, balanced};
    // The workers make their reactors in this run, so its time does not count.
    even_ours.run();
    even_ours.seconds.clear();

    // The serial loop takes an even sample of the cells in each round, and all cells in the end.
    std::vector<double> serial_seconds;
    std::uint64_t serial_digest = 0;
    std::vector<Variant*> turns{&local, &ours, &even_local, &even_ours};
    for (std::int64_t round = 0; round < rounds; ++round) {
      if (runtime.is_root()) {
        GasCells sample(flame, count, {round, count, rounds});
        const double began = MPI_Wtime();
        for (std::int64_t i = 0; i < sample.size(); ++i) sample.advance(i, reactors[0], time_step);
        serial_seconds.push_back((MPI_Wtime() - began) * double(count) / double(sample.size()));
        serial_digest += sample.digest();
      }
      sleep_until_all_ranks_arrive();
      for (Variant* variant : turns) variant->run();
      std::ranges::reverse(turns);
    }

    const double cores = sum_over_ranks(runtime.threads(), MPI_INT);
    runtime.from_root([&] {
      program.result("flame_speed", flame.speed);
      program.result("serial_seconds", bench::median(serial_seconds));
      for (const Variant* variant : {&local, &ours, &even_local, &even_ours}) {
        if (std::ranges::count(variant->digests, serial_digest) != std::ssize(variant->digests)) {
          throw std::logic_error("the digits of " + variant->name +
                                 " differ from the serial loop's");
        }
        program.result(variant->name + "_seconds", bench::median(variant->seconds));
      }
      program.result("identical_digits", true);
      program.result("speed_up", median_ratio(local.seconds, ours.seconds));
      program.result("efficiency", median_ratio(serial_seconds, ours.seconds) / cores);
      program.result("efficiency_on_busy_cores",
                     median_ratio(even_local.summed_seconds, ours.seconds) / ranks);
      program.result("even_local_efficiency",
                     median_ratio(serial_seconds, even_local.seconds) / cores);
      program.result("even_loss", median_ratio(even_ours.seconds, even_local.seconds) - 1);
    });
  });
}
