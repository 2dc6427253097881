// Usage: planted BUG CALL... It makes the calls, prints their results, and swallows every Error.
#include "planted.hpp"

#include <iostream>
#include <numeric>

namespace planted {

double smooth(rivno::Runtime& runtime) {
  const std::int64_t length = bug == "reads-far" ? 100'000 : 100;
  const Smooth task{runtime.array<double>(length), runtime.array<double>(length)};
  for (const auto block : task.in.blocks()) {
    std::iota(block.begin(), block.end(), double(block.range().begin));
  }
  runtime.run(task, Interval{1, length - 1});
  const auto all = runtime.replicate(task.out);
  return std::reduce(all.whole().begin(), all.whole().end());
}

double side_effects(rivno::Runtime& runtime) {
  std::atomic<int> calls = 0;
  runtime.parallel_for({0, 10}, [&](std::int64_t) { ++calls; }, {.external_effects = true});
  std::vector<int> cells(20);
  runtime.for_each(std::span(cells), [&](int&) { ++calls; });
  runtime.map({0, 30}, [&](std::int64_t) { return ++calls; }, [](std::int64_t, int) {});
  return calls;
}

double submit(rivno::Runtime& runtime) {
  std::vector<rivno::Future<Summary>> sums;
  sums.reserve(20);
  for (int i = 1; i <= 20; ++i) sums.push_back(runtime.submit(Summing{}, Interval{0, i}));
  return double(sums.back().get().last);
}

// The run itself is cut short at once, so all the time is the check's.
double endless(rivno::Runtime& runtime) {
  const auto found = runtime.run_partial(Squares{}, Interval{0, INT64_MAX}, {.time_limit = 1e-3});
  return found.stop == rivno::Stop::time_limit ? 1 : 0;
}

double call(rivno::Runtime& runtime, const std::string& name) {
  const Interval items{0, bug == "shorter" ? 99 : 100};
  if (name == "summing") return double(runtime.run(Summing{}, items).last);
  if (name == "squares") return runtime.run(Squares{}, items);
  if (name == "histogram") return double(runtime.run(Histogram{}, items).back());
  if (name == "labels") return double(runtime.search(Labels{}, Node{}));
  if (name == "peak") return double(runtime.run(Peak{}, items).value);
  if (name == "reduce") {
    const std::vector<std::int64_t> input(100, bug == "root-only" && !runtime.is_root() ? 0 : 1);
    return double(
        runtime.reduce(items, std::int64_t{0}, [&](std::int64_t i) { return i * input[i]; }));
  }
  if (name == "smooth") return smooth(runtime);
  if (name == "submit") return submit(runtime);
  return name == "endless" ? endless(runtime) : side_effects(runtime);
}

}  // namespace planted

int main(int argc, char** argv) {
  rivno::Runtime runtime(argc, argv);
  planted::bug = argv[1];
  std::string results;
  for (int i = 2; i < argc; ++i) {
    try {
      results += ' ' + std::to_string(std::llround(planted::call(runtime, argv[i])));
    } catch (const rivno::Error& error) {
      results += std::string(" caught: ") + error.what();
    }
  }
  if (runtime.is_root()) std::cout << "results" + results + '\n';
}
