// rivno-synthetic: items of a set cost, for trying the balancer on any profile.
#include <algorithm>
#include <chrono>
#include <map>
#include <rivno/rivno.hpp>
#include <thread>

#include "profile.hpp"
#include "program.hpp"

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
    const double seconds = profile.seconds(piece);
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
       "Waits for a set time on each item. cubic rises as the cube of the index, and spike has "
       "all\n"
       "the cost in the last 1% of the items. nominal_efficiency is the items' set cost over the\n"
       "workers' summed speeds times the run's seconds.",
       "--items=100000 --item-seconds=1e-4 --shape=cubic --wait=sleep"});
  std::int64_t items = 10'000;
  double item_seconds = 1e-4;
  std::string shape = "flat";
  double sigma = 1;
  std::int64_t seed = 1;
  std::string wait = "spin";
  std::vector<std::int64_t> slow_ranks;
  double slowdown = 10;
  program.flag("items", items, {0, INT64_MAX - 100}, "how many");
  program.flag("item-seconds", item_seconds, {0, 1e6}, "an item's mean cost");
  program.flag("shape", shape, {"flat", "cubic", "spike", "lognormal"}, "how the cost is spread");
  program.flag("sigma", sigma, {0, 10}, "of the lognormal");
  program.flag("seed", seed, {0, INT64_MAX}, "of the lognormal");
  program.flag("wait", wait, {"spin", "sleep"}, "sleeping needs no core a rank");
  program.flag("slow-ranks", slow_ranks, {0, program.runtime().ranks() - 1}, "the slow ranks");
  program.flag("slowdown", slowdown, {1, 1e6}, "how many times slower they are");

  return program.run([&](rivno::Runtime& runtime) {
    using synthetic::Shape;
    const std::map<std::string, Shape> shapes{{"flat", Shape::flat},
                                              {"cubic", Shape::cubic},
                                              {"spike", Shape::spike},
                                              {"lognormal", Shape::lognormal}};
    const auto slowdown_of = [&](std::int64_t rank) {
      return std::ranges::count(slow_ranks, rank) > 0 ? slowdown : 1.0;
    };
    const Wait task{
        {shapes.at(shape), items, item_seconds, sigma, static_cast<std::uint64_t>(seed)},
        wait == "sleep",
        slowdown_of(runtime.rank())};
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
