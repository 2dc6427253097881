// What a short run gains from the runs before it, as in an iterative solver.
#include <rivno/rivno.hpp>

#include "program.hpp"
#include "timing.hpp"

namespace {

/// Item i of `items` takes about (i / items)^3 of `most_steps`.
struct Sweep {
  std::int64_t first;
  std::int64_t items;
  double most_steps;

  [[nodiscard]] double compute(rivno::Interval piece) const {
    double sum = 0;
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      const double place = static_cast<double>(i - first) / static_cast<double>(items);
      double x = place;
      for (auto step = static_cast<int>(most_steps * place * place * place); step > 0; --step) {
        x = x * 0.999 + 1;
      }
      sum += x;
    }
    return sum;
  }
  [[nodiscard]] static double merge(double left, double right) { return left + right; }
};

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(argc, argv,
                        {"bench-solver",
                         "Alternates a sweep of cubic cost over one root with the same sweep over "
                         "a root that moves,\n"
                         "of which Rivno knows nothing.",
                         "--items=100000"});
  std::int64_t items = 100'000;
  std::int64_t sweeps = 200;
  program.flag("items", items, {1, 1'000'000'000}, "of a sweep");
  program.flag("sweeps", sweeps, {1, 200}, "of each kind");

  return program.run([&](rivno::Runtime& runtime) {
    const auto sweep = [&](std::int64_t first) {
      return bench::timed(
          [&] { runtime.run(Sweep{first, items, 400}, rivno::Interval{first, first + items}); });
    };
    std::vector<double> repeated;
    std::vector<double> fresh;
    for (std::int64_t round = 1; round <= sweeps; ++round) {
      repeated.push_back(sweep(0));
      fresh.push_back(sweep(round));
    }
    program.result("repeated_microseconds", 1e6 * bench::median(repeated));
    program.result("fresh_microseconds", 1e6 * bench::median(fresh));
    program.result("speed", bench::median(fresh) / bench::median(repeated));
  });
}
