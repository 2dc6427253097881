// rivno-synthetic: items of a set cost, for trying the balancer on any profile.
#include <algorithm>
#include <chrono>
#include <rivno/rivno.hpp>
#include <thread>

#include "program.hpp"
#include "synthetic/profile.hpp"

namespace {

struct Done {
  std::uint64_t items = 0;
  double nominal_seconds = 0;
};

struct Wait {
  synthetic::Profile profile;
  bool sleeps;
  /// Every rank builds its own task, so this can differ between them.
  double slowdown;

  [[nodiscard]] Done compute(rivno::Interval piece) const {
    using Clock = std::chrono::steady_clock;
    const auto began = Clock::now();
    const double seconds = profile.seconds(piece.begin, piece.end);
    const auto until = began + std::chrono::duration<double>(seconds * slowdown);
    if (sleeps) std::this_thread::sleep_until(until);
    while (Clock::now() < until) {
    }
    return {piece.size(), seconds};
  }

  [[nodiscard]] static Done merge(Done left, Done right) {
    return {left.items + right.items, left.nominal_seconds + right.nominal_seconds};
  }
};

}  // namespace

int main(int argc, char** argv) {
  apps::Program program(
      argc, argv,
      {"rivno-synthetic",
       "Waits for a set time on each item. nominal_efficiency is the items' set cost over the\n"
       "workers' summed speeds times the run's seconds.",
       "--items=100000 --item-seconds=1e-4 --shape=cubic --wait=sleep"});
  std::int64_t items = 10'000;
  double item_seconds = 1e-4;
  synthetic::Spread spread;
  std::string wait = "spin";
  std::vector<std::int64_t> slow_ranks;
  double slowdown = 10;
  program.flag("items", items, {0, INT64_MAX - 100}, "how many");
  program.flag("item-seconds", item_seconds, {0, 1e6}, "an item's mean cost");
  spread.add_flags(program);
  program.flag("wait", wait, {"spin", "sleep"}, "sleeping needs no core a rank");
  program.flag("slow-ranks", slow_ranks, {0, program.runtime().ranks() - 1}, "the slow ranks");
  program.flag("slowdown", slowdown, {1, 1e6}, "how many times slower they are");

  return program.run([&](rivno::Runtime& runtime) {
    const auto slowdown_of = [&](std::int64_t rank) {
      return std::ranges::count(slow_ranks, rank) > 0 ? slowdown : 1.0;
    };
    const Wait task{{spread, items, item_seconds}, wait == "sleep", slowdown_of(runtime.rank())};
    // Ranks take unequal times to draw a profile, and none may start the clock before the last.
    runtime.from_root([] { return 0; });
    const Done done = runtime.run(task, rivno::Interval{0, items}, {.name = "synthetic"});
    if (!runtime.is_root()) return;

    const rivno::RunRecord& run = runtime.last_run();
    double speed = 0;
    for (int rank = 0; rank < runtime.ranks(); ++rank) {
      speed += run.per_rank[rank].threads / slowdown_of(rank);
    }
    program.result("items", done.items);
    program.result("nominal_seconds", done.nominal_seconds);
    program.figure("nominal_efficiency", done.nominal_seconds / (speed * run.seconds));
  });
}
