// A mark for work that hands each piece to another process, and waits for it.
#pragma once

#include <rivno/detail/piece.hpp>

#include "grain.hpp"

namespace rivno::detail {

/// A second base of a stream's work. Its executors must put back the rest of a piece that overruns.
class ProcessWork {
 public:
  /// A piece costs two changes of process, so it lasts longer than on a thread. It may also be a
  /// larger part of a worker's share, since it is cut short if its items turn out to be costly.
  static constexpr GrainLimits grain_limits{6e-3, 200e-6, 4, 1, 16};
  /// Rank 0 looks for messages less often during such pieces, so its loans last this much longer.
  static constexpr double loan_factor = 4;

  virtual ~ProcessWork() = default;
};

inline bool uses_processes(const Problem& problem) {
  return dynamic_cast<const ProcessWork*>(&problem) != nullptr;
}

}  // namespace rivno::detail
