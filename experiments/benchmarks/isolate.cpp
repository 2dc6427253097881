// What `isolate` adds to an item and to a call, beside the same call without it.
#include <rivno/rivno.hpp>

#include "program.hpp"
#include "timing.hpp"

int main(int argc, char** argv) {
  apps::Program program(argc, argv,
                        {"bench-isolate", "Times a map with and without isolate, in turns.",
                         "--item-microseconds=1000"});
  std::int64_t microseconds = 0;
  std::int64_t items_a_worker = 0;
  program.flag("item-microseconds", microseconds, {0, 1'000'000}, "how long an item computes");
  program.flag("items", items_a_worker, {0, 1'000'000'000}, "for each worker; 0 suits the items");

  return program.run([&](rivno::Runtime& runtime) {
    if (items_a_worker == 0) items_a_worker = 1'000'000 / (microseconds + 10) + 1;
    const std::int64_t workers = std::int64_t{runtime.ranks()} * runtime.threads();
    const auto item = [microseconds](std::int64_t i) {
      if (microseconds == 0) return i;
      const double end = bench::machine_seconds() + 1e-6 * double(microseconds);
      while (bench::machine_seconds() < end) {
      }
      return i;
    };
    const auto seconds_of = [&](std::int64_t items, bool isolate) {
      const auto sink = [](std::int64_t i, std::int64_t row) {
        if (row != i) throw std::logic_error("a wrong row");
      };
      return bench::timed([&] { runtime.map({0, items}, item, sink, {.isolate = isolate}); });
    };
    const auto added_seconds = [&](std::int64_t items) {
      std::vector<double> added;
      for (int round = 0; round < 5; ++round) {
        const double plain = seconds_of(items, false);
        added.push_back(seconds_of(items, true) - plain);
      }
      return bench::median(added);
    };
    // It is one worker's time for one item, and includes the forks.
    program.result("added_microseconds_an_item",
                   1e6 * added_seconds(workers * items_a_worker) / double(items_a_worker));
    program.result("added_milliseconds_a_call", 1e3 * added_seconds(workers));
  });
}
