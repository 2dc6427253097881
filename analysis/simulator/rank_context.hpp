// What the parts of one rank share.
#pragma once

#include <limits>

#include "input.hpp"
#include "workload.hpp"

namespace simulator {

inline constexpr double never = std::numeric_limits<double>::infinity();

struct RankContext {
  const Scenario& scenario;
  const Workload& workload;
  /// Null for a job without data.
  const Input* input;
  int rank;
  double slowness;
  RankLog& log;

  [[nodiscard]] bool computes() const { return rank != scenario.data.holder; }
  /// What the operators just called take on this rank.
  [[nodiscard]] double take_seconds() const { return slowness * workload.take_seconds(); }
};

}  // namespace simulator
