// The cost of a run that has next to no work, and whether many of them leak.
#include <rivno/rivno.hpp>

#include "program.hpp"
#include "timing.hpp"

int main(int argc, char** argv) {
  apps::Program program(argc, argv,
                        {"bench-latency", "Times consecutive runs of one trivial item a rank.",
                         "--runs=100000 --report=runs.json"});
  std::int64_t runs = 1000;
  program.flag("runs", runs, {10, 100'000'000}, "how many");

  return program.run([&](rivno::Runtime& runtime) {
    const std::int64_t items = runtime.ranks();
    std::vector<double> microseconds(runs, -1);
    double early_mib = 0;
    for (std::int64_t run = 0; run < runs; ++run) {
      const double began = MPI_Wtime();
      const auto sum =
          runtime.reduce({0, items}, std::int64_t{0}, [](std::int64_t i) { return i; });
      microseconds[run] = 1e6 * (MPI_Wtime() - began);
      if (sum != items * (items - 1) / 2) throw std::logic_error("a wrong sum");
      if (run == runs / 10) early_mib = bench::peak_mib();
    }
    program.result("growth_after_first_tenth_mib", bench::peak_mib() - early_mib);
    program.result("median_microseconds", bench::median(microseconds));
    program.result("p99_microseconds", bench::quantile(microseconds, 0.99));
  });
}
