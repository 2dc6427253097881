// How long an improved bound takes to reach the last rank, while all are inside one long piece. The
// ranks must share a machine, and so a clock.
#include <rivno/rivno.hpp>

#include "program.hpp"
#include "timing.hpp"

namespace {

double steady_microseconds() { return 1e6 * bench::machine_seconds(); }

// The last item improves the bound to the time of day, and the others spin until they see it.
struct AwaitBound {
  std::int64_t items;

  static rivno::Bound bound() { return {0, rivno::Goal::maximum}; }
  [[nodiscard]] double compute(rivno::Interval piece, rivno::Context& context) const {
    const double settled = steady_microseconds() + 20e3;
    while (context.bound() == 0) {
      if (piece.end == items && steady_microseconds() > settled) {
        context.improve(steady_microseconds());
      }
    }
    return steady_microseconds() - context.bound();
  }
  static double merge(double left, double right) { return std::max(left, right); }
};

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(argc, argv, {"bench-bound", "Times the spread of a bound.", "--runs=100"},
                        {.balance = rivno::Balance::none, .pieces = 1, .threads = 1});
  std::int64_t runs = 100;
  program.flag("runs", runs, {10, 1'000'000}, "how many");

  return program.run([&](rivno::Runtime& runtime) {
    const AwaitBound task{runtime.ranks()};
    std::vector<double> microseconds(runs);
    for (double& delay : microseconds) delay = runtime.run(task, rivno::Interval{0, task.items});
    program.result("median_microseconds", bench::median(microseconds));
    program.result("p99_microseconds", bench::quantile(microseconds, 0.99));
  });
}
