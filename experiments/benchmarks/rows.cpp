// The memory and the rate of `map` over many small rows.
#include <rivno/rivno.hpp>

#include "program.hpp"
#include "timing.hpp"

int main(int argc, char** argv) {
  apps::Program program(
      argc, argv,
      {"bench-rows", "Maps small rows into a sink that checks their order.", "--rows=1e7"});
  std::int64_t rows = 1'000'000;
  program.flag("rows", rows, {1, INT64_MAX}, "how many");

  return program.run([&](rivno::Runtime& runtime) {
    using Row = std::array<std::int64_t, 4>;
    std::int64_t next = 0;
    runtime.map(
        {0, rows}, [](std::int64_t i) { return Row{i, i + 1, i + 2, i + 3}; },
        [&](std::int64_t i, const Row& row) {
          if (i != next++ || row[3] != i + 3) throw std::logic_error("a row out of order");
        });
    program.result("largest_peak_mib", bench::most_of_any_rank(bench::peak_mib()));
    program.result("rows_a_second", static_cast<double>(next) / runtime.last_run().seconds);
  });
}
