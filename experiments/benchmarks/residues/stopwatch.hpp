// Timing for the benchmarks of residues, which run without MPI.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>

namespace bench {

/// The median of five calls, so that a first call that warms up does not count.
template <class Action>
double median_seconds(const Action& action) {
  std::array<double, 5> seconds{};
  for (double& each : seconds) {
    const auto began = std::chrono::steady_clock::now();
    action();
    each = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  }
  std::ranges::sort(seconds);
  return seconds[2];
}

}  // namespace bench
