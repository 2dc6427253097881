// What rank 0 writes and holds while it saves the rows of a `map`. Run it with --checkpoint.
#include <fstream>
#include <rivno/rivno.hpp>
#include <thread>

#include "program.hpp"
#include "timing.hpp"

namespace {

double bytes_written() {
  std::ifstream counters("/proc/self/io");
  double bytes = 0;
  for (std::string name; counters >> name >> bytes && name != "wchar:";) {
  }
  return bytes;
}

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(argc, argv,
                        {"bench-saving", "Maps rows of 10 kB, and tells what saving them cost.",
                         "--rows=20000 --checkpoint=saved --checkpoint-every=0.25"});
  std::int64_t rows = 2000;
  double seconds = 10;
  program.flag("rows", rows, {1, 1'000'000'000}, "how many");
  program.flag("seconds", seconds, {0, 1e6}, "about how long the run takes");

  return program.run([&](rivno::Runtime& runtime) {
    constexpr std::size_t row_bytes = 10'000;
    const std::chrono::duration<double> pause(seconds * runtime.ranks() * runtime.threads() /
                                              static_cast<double>(rows));
    const double mib_before = bench::peak_mib();
    const double bytes_before = bytes_written();
    double bytes = 0;
    runtime.map(
        {0, rows},
        [pause](std::int64_t) {
          std::this_thread::sleep_for(pause);
          return std::string(row_bytes, 'x');
        },
        [&](std::int64_t, const std::string& row) { bytes += static_cast<double>(row.size()); });
    program.result("written_over_rows", (bytes_written() - bytes_before) / bytes);
    program.result("growth_mib", bench::peak_mib() - mib_before);
  });
}
