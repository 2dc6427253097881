// The cost of comparing a task's data across the ranks, in a short step that is repeated.
#include <rivno/rivno.hpp>

#include "program.hpp"
#include "timing.hpp"

namespace {

struct TableSum {
  std::vector<double> table;
  double item_seconds;

  [[nodiscard]] double compute(rivno::Interval piece) const {
    const double end = bench::machine_seconds() + item_seconds * static_cast<double>(piece.size());
    while (bench::machine_seconds() < end) {
    }
    return table[piece.begin] * static_cast<double>(piece.size());
  }
  static double merge(double left, double right) { return left + right; }
};

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(argc, argv,
                        {"bench-digest",
                         "Times a 10 ms step of a task that holds a large table, in turns with and "
                         "without a fingerprint.",
                         "--mib=1024"});
  std::int64_t mib = 1024;
  std::int64_t steps = 300;
  program.flag("mib", mib, {1, 1 << 20}, "the table's size");
  program.flag("steps", steps, {1, 1'000'000}, "of each kind");

  return program.run([&](rivno::Runtime& runtime) {
    constexpr std::int64_t items = 10'000;
    const TableSum task{std::vector<double>((mib << 20) / sizeof(double), 1),
                        10e-3 * runtime.ranks() * runtime.threads() / items};
    const auto step = [&](const rivno::RunOptions& options) {
      return bench::timed([&] {
        if (runtime.run(task, rivno::Interval{0, items}, options) != items) {
          throw std::logic_error("a wrong sum");
        }
      });
    };
    program.result("first_step_seconds", step({}));
    std::vector<double> compared;
    std::vector<double> known;
    for (std::int64_t i = 0; i < steps; ++i) {
      compared.push_back(step({}));
      known.push_back(step({.fingerprint = "table"}));
    }
    program.result("step_seconds", bench::median(compared));
    program.result("time_over_fingerprint", bench::median(compared) / bench::median(known));
  });
}
