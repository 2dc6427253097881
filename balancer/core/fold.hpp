// Merges one worker's results as it goes through a range from left to right.
#pragma once

#include <cstdint>
#include <rivno/detail/pairwise_merge.hpp>
#include <vector>

#include "snapshot.hpp"

namespace rivno::detail {

class Fold {
 public:
  explicit Fold(const Problem& problem) : problem_(problem) {}

  /// Adds the result of the next piece of a range that starts at the cut of order `left_order`.
  void add(Opaque result, std::uint64_t left_order, std::uint64_t right_order);

  /// The rightmost result, which may be empty, for a caller that merges into it by itself. Not for
  /// reproducible jobs.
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

  [[nodiscard]] auto merger() const {
    return [this](Opaque left, Opaque right) {
      return problem_.merge(std::move(left), std::move(right));
    };
  }

  const Problem& problem_;
  /// Those left of `partials_`.
  PairwiseMerge<Opaque> earlier_;
  std::vector<Partial> partials_;
};

}  // namespace rivno::detail
