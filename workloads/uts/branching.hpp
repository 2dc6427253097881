// How many children a node has, from its depth and its random value, with no logarithm per node.
#pragma once

#include <cstdint>
#include <vector>

#include "parameters.hpp"

namespace uts {

class Branching {
 public:
  explicit Branching(const Parameters& parameters);

  /// `random` has 31 bits.
  [[nodiscard]] std::uint32_t children(std::uint32_t depth, std::uint32_t random) const {
    if (depth >= thresholds_.size()) return random < binomial_below_ ? binomial_children_ : 0;
    std::uint32_t count = 0;
    while (random >= thresholds_[depth][count]) ++count;
    return count;
  }

  /// False only for a leaf. It has no branch, so that a loop over many nodes can be vectorised.
  [[nodiscard]] bool may_have_children(std::uint32_t depth, std::uint32_t random) const {
    return (depth < static_cast<std::uint32_t>(thresholds_.size())) | (random < binomial_below_);
  }

 private:
  /// For each geometric level, the least random value that gives one child, two and so on, and then
  /// a value that none reaches. The levels below are binomial.
  std::vector<std::vector<std::uint32_t>> thresholds_;
  std::uint32_t binomial_below_ = 0;
  std::uint32_t binomial_children_ = 0;
};

}  // namespace uts
