// The memory of a run of uneven items with a small result.
#include <rivno/rivno.hpp>

#include "program.hpp"
#include "timing.hpp"

int main(int argc, char** argv) {
  apps::Program program(
      argc, argv,
      {"bench-memory", "Sums items of rising cost, and reads the peak memory.", "--items=1e9"});
  std::int64_t items = 100'000'000;
  program.flag("items", items, {16, INT64_MAX}, "how many");

  return program.run([&](rivno::Runtime& runtime) {
    const auto item = [stride = items / 16](std::int64_t i) {
      double x = 1;
      for (std::int64_t step = 0; step <= i; step += stride) x = x / 2 + 1;
      return x;
    };
    program.result("sum", runtime.reduce({0, items}, 0.0, item));
    program.result("largest_peak_mib", bench::most_of_any_rank(bench::peak_mib()));
  });
}
