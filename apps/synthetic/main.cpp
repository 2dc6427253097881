// rivno-synthetic: items of a set cost, for trying the balancer on any profile.
#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <rivno/rivno.hpp>
#include <thread>

#include "input.hpp"
#include "jobs.hpp"
#include "program.hpp"
#include "synthetic/profile.hpp"

namespace {

struct Done {
  std::uint64_t items = 0;
  double nominal_seconds = 0;
  std::uint64_t bytes = 0;
};

/// The set cost of what this rank has computed. A resumed run's result also has earlier work.
std::atomic<double> computed_seconds = 0;
/// That is counted only then, since threads would contend for it.
bool is_resuming = false;

/// Collective, with the sum on rank 0.
double computed_seconds_of_all_ranks() {
  const double own = computed_seconds;
  double sum = 0;
  MPI_Reduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  return sum;
}

struct Wait {
  const synthetic::Profile& profile;
  bool sleeps;
  /// Every rank builds its own task, so this can differ between them.
  double slowdown;
  double scale = 1;

  [[nodiscard]] Done compute(rivno::Interval piece) const {
    using Clock = std::chrono::steady_clock;
    const auto began = Clock::now();
    const double seconds = scale * profile.seconds(piece.begin, piece.end);
    const auto until = began + std::chrono::duration<double>(seconds * slowdown);
    if (sleeps) std::this_thread::sleep_until(until);
    while (Clock::now() < until) {
    }
    if (is_resuming) computed_seconds += seconds;
    return {piece.size(), seconds};
  }

  [[nodiscard]] static Done merge(Done left, Done right) {
    return {left.items + right.items, left.nominal_seconds + right.nominal_seconds,
            left.bytes + right.bytes};
  }
};

struct WaitWithInput : Wait {
  synthetic::Input input;

  void needs(rivno::Interval piece, rivno::Needs& needs) const {
    input.declare_needs(piece, needs);
  }

  [[nodiscard]] Done compute(rivno::Interval piece, rivno::Context& context) const {
    Done done = Wait::compute(piece);
    done.bytes = input.check(context);
    return done;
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
  std::uint64_t item_bytes = 0;
  std::int64_t data_on = -1;
  program.flag("items", items, {0, INT64_MAX - 100}, "how many");
  program.flag("item-seconds", item_seconds, {0, 1e6}, "an item's mean cost");
  spread.add_flags(program);
  synthetic::Jobs jobs;
  jobs.add_flags(program);
  program.flag("wait", wait, {"spin", "sleep"}, "sleeping needs no core a rank");
  program.flag("slow-ranks", slow_ranks, {0, program.runtime().ranks() - 1}, "the slow ranks");
  program.flag("slowdown", slowdown, {1, 1e6}, "how many times slower they are");

  program.size_flag("item-bytes", item_bytes, synthetic::Sizes::flag_help);
  program.flag("data-on", data_on, {0, program.runtime().ranks() - 1},
               "a rank that holds all the input and computes nothing");

  return program.run([&](rivno::Runtime& runtime) {
    const auto slowdown_of = [&](std::int64_t rank) {
      return std::ranges::count(slow_ranks, rank) > 0 ? slowdown : 1.0;
    };
    const synthetic::Profile profile(spread, items, item_seconds);
    const Wait task{profile, wait == "sleep", slowdown_of(runtime.rank())};
    rivno::RunOptions options{
        .name = "synthetic",
        .fingerprint = program.settings({"wait", "slow-ranks", "slowdown", "data-on"})};
    if (data_on >= 0) {
      if (item_bytes == 0 || runtime.ranks() == 1) {
        throw apps::UsageError("--data-on needs --item-bytes, and a second rank to compute");
      }
      options.idle_ranks = {static_cast<int>(data_on)};
    }
    if (double(items) * double(item_bytes) > synthetic::Sizes::most_bytes) {
      throw apps::UsageError("--items times --item-bytes is more than 2^50");
    }
    is_resuming = runtime.options().resume;
    rivno::RunRecord run;
    const auto run_all = [&](const auto& waiting) {
      // Ranks take unequal times to prepare, and none may start the clock before the last.
      runtime.from_root([] { return 0; });
      return jobs.run(program, waiting, {0, items}, spread.seed, options, run);
    };
    const Done done =
        item_bytes == 0
            ? run_all(task)
            : run_all(WaitWithInput{
                  task, {runtime, items, {items, item_bytes, spread.seed}, int(data_on)}});
    const double own_seconds = is_resuming
                                   ? std::min(computed_seconds_of_all_ranks(), done.nominal_seconds)
                                   : done.nominal_seconds;
    if (!runtime.is_root()) return;

    double speed = 0;
    for (int rank = 0; rank < runtime.ranks(); ++rank) {
      speed += run.per_rank[rank].threads / slowdown_of(rank);
    }
    program.result("items", done.items);
    program.result("nominal_seconds", done.nominal_seconds);
    if (item_bytes > 0) program.result("bytes", done.bytes);
    program.figure("nominal_efficiency", own_seconds / (speed * run.seconds));
  });
}
