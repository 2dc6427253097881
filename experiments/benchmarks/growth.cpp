// Jobs that could make memory or time grow faster than the job does.
#include <functional>
#include <map>
#include <rivno/rivno.hpp>
#include <thread>

#include "program.hpp"
#include "timing.hpp"

namespace {

using Index = std::int64_t;
using List = std::vector<Index>;

void sleep_ms(int count) { std::this_thread::sleep_for(std::chrono::milliseconds(count)); }

struct Trial {
  /// Reports what the action adds to the peak memory of any rank.
  void measure(const std::function<void()>& action) const {
    const double before = bench::peak_mib();
    program.result("action_seconds", bench::timed(action));
    program.result("added_peak_mib", bench::most_of_any_rank(bench::peak_mib() - before));
  }

  apps::Program& program;
  rivno::Runtime& runtime;
  Index size;
};

void large_cells(const Trial& trial) {
  using Cell = std::vector<char>;
  std::vector<Cell> cells(trial.runtime.is_root() ? trial.size : 0, Cell(2'000'000, 1));
  trial.measure([&] {
    trial.runtime.for_each(std::span(cells), [](Cell& cell) {
      sleep_ms(20);
      ++cell.back();
    });
  });
}

void rows_that_grow(const Trial& trial) {
  constexpr Index small_rows = 200'000;
  const auto row = [](Index i) { return std::string(i < small_rows ? 8 : 1'000'000, '.'); };
  const auto sink = [](Index i, const std::string& /*row*/) {
    if (i >= small_rows) sleep_ms(2);
  };
  trial.measure([&] { trial.runtime.map({0, small_rows + trial.size}, row, sink); });
}

/// A binary heap, whose result lists its leaves by a merge that copies both sides.
struct LeafList {
  void children(Index node, rivno::Children<Index>& out) const {
    if (node >= leaves) return;
    for (const Index child : {2 * node, 2 * node + 1}) out.push(child);
  }
  [[nodiscard]] List value(Index node) const { return node < leaves ? List() : List{node}; }
  static List merge(const List& left, const List& right) {
    List all(left);
    all.insert(all.end(), right.begin(), right.end());
    return all;
  }
  [[nodiscard]] List by_recursion(Index node) const {
    if (node >= leaves) return value(node);
    return merge(merge(value(node), by_recursion(2 * node)), by_recursion(2 * node + 1));
  }

  Index leaves;
};

void copying_merge(const Trial& trial) {
  const LeafList tree{trial.size};
  List expected;
  List found;
  const double plain = bench::timed([&] { expected = tree.by_recursion(1); });
  const double ours = bench::timed([&] { found = trial.runtime.search(tree, Index{1}); });
  if (found != expected) throw std::logic_error("the lists differ");
  trial.program.result("recursion_seconds", plain);
  trial.program.result("times_recursion", ours / plain);
}

struct Star {
  void children(Index node, rivno::Children<Index>& out) const {
    for (Index child = 0; node < 0 && child < width; ++child) out.push(child);
  }
  static Index value(Index /*node*/) { return 1; }

  Index width;
};

void wide_node(const Trial& trial) {
  trial.measure([&] { trial.runtime.search(Star{trial.size}, Index{-1}); });
}

struct Count {
  static std::uint64_t compute(rivno::Interval piece) { return piece.size(); }
  static std::uint64_t merge(std::uint64_t left, std::uint64_t right) { return left + right; }
};

void dropped_futures(const Trial& trial) {
  trial.measure([&] {
    for (Index i = 0; i < trial.size; ++i) trial.runtime.submit(Count{}, rivno::Interval{0, 4});
    trial.runtime.wait();
  });
}

void run_names(const Trial& trial) {
  trial.measure([&] {
    for (Index i = 0; i < trial.size; ++i)
      trial.runtime.run(Count{}, rivno::Interval{0, 1000}, {.name = "step " + std::to_string(i)});
  });
}

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(argc, argv,
                        {"bench-growth", "Measures how a job's memory or time follows its size.",
                         "--job=cells --size=400"});
  const std::map<std::string, void (*)(const Trial&)> jobs{
      {"cells", large_cells},  {"rows", rows_that_grow},     {"merge", copying_merge},
      {"children", wide_node}, {"futures", dropped_futures}, {"names", run_names}};
  std::string job = "cells";
  Index size = 40;
  program.flag("job", job, {"cells", "rows", "merge", "children", "futures", "names"},
               "what there is much of");
  program.flag("size", size, {1, INT32_MAX}, "how many");
  return program.run([&](rivno::Runtime& runtime) { jobs.at(job)({program, runtime, size}); });
}
