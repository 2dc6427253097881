// A mark for work that hands each piece to another process, and waits for it.
#pragma once

#include "balancer/policy/grain.hpp"

namespace rivno::detail {

/// A second base of a stream's `Work`. Its executors must leave the rest of a piece that overruns
/// in their `RowMeter`, where they have one.
class ProcessWork {
 public:
  /// A piece costs two changes of process, so it lasts longer than on a thread. It may also be a
  /// larger part of a worker's share, since it is cut short if its items turn out to be costly.
  static constexpr GrainLimits grain_limits{2e-3, 200e-6, 4, 1, 16};

  virtual ~ProcessWork() = default;
};

}  // namespace rivno::detail
