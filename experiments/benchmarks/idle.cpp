// The processor time that ranks use while they wait for one long item on another rank.
#include <chrono>
#include <ctime>
#include <rivno/rivno.hpp>
#include <thread>

#include "program.hpp"
#include "timing.hpp"

int main(int argc, char** argv) {
  apps::Program program(
      argc, argv,
      {"bench-idle", "Gives the share of a core that a waiting rank uses.", "--seconds=5"});
  double seconds = 3;
  program.flag("seconds", seconds, {0.01, 1000}, "how long the one item sleeps");

  return program.run([&](rivno::Runtime& runtime) {
    const std::clock_t before = std::clock();
    runtime.parallel_for(
        {0, 1},
        [&](std::int64_t) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); },
        {.external_effects = true});
    const double share = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / seconds;
    program.result("largest_share_of_a_core", bench::most_of_any_rank(share));
  });
}
