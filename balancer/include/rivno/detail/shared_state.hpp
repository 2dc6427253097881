// What every message of a job carries beside its own content. Each field only ever rises, so copies
// can arrive in any order, and more than once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <rivno/stop.hpp>

namespace rivno::detail {

/// Scores are bounds and priorities with their sign chosen so that higher is better.
inline constexpr double no_score = -std::numeric_limits<double>::infinity();

struct SharedState {
  void add(const SharedState& more) {
    best = std::max(best, more.best);
    best_left_open = std::max(best_left_open, more.best_left_open);
    stop = std::max(stop, more.stop);
    signalled |= more.signalled;
    epoch_wanted = std::max(epoch_wanted, more.epoch_wanted);
  }

  /// The shared bound.
  double best = no_score;
  /// The highest priority of a piece that was given up.
  double best_left_open = no_score;
  Stop stop = Stop::none;
  /// A rank has had a signal to save a checkpoint and end.
  bool signalled = false;
  /// How many snapshots rank 0 has asked for.
  std::uint32_t epoch_wanted = 0;
};

}  // namespace rivno::detail
