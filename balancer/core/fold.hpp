// Merges one worker's results as it goes through a range from left to right.
#pragma once

#include <cstdint>
#include <vector>

#include "snapshot.hpp"

namespace rivno::detail {

class Fold {
 public:
  explicit Fold(const Problem& problem) : problem_(problem) {}

  /// Adds the result of the next piece of a range that starts at the cut of order `left_order`.
  void add(Opaque result, std::uint64_t left_order, std::uint64_t right_order);

  /// The running result, for a caller that merges into it by itself. Not for reproducible jobs.
  Opaque& total();

  /// Ends the range. It gives one partial result, or in a reproducible job one for each whole
  /// subtree.
  std::vector<PartialResult> finish(Cut left, Cut right, CutMaker& cuts);

  void record(const Serializer& serializer, Segment& to) const;

 private:
  struct Partial {
    Opaque result;
    std::uint64_t right_order = 0;
  };

  const Problem& problem_;
  std::vector<Partial> partials_;
};

}  // namespace rivno::detail
