// How many children a node has, from its depth and its random value, with no logarithm per node.
#pragma once

#include <cstdint>
#include <vector>

#include "parameters.hpp"

namespace uts {

struct BranchingRules {
  explicit BranchingRules(const Parameters& parameters);

  /// The levels with a rule of their own. Those below are binomial.
  std::uint32_t levels = 0;
  /// Starts with the index of each level's thresholds, which follow. A level's thresholds are the
  /// least random values that give one child, two and so on, and then a value that none reaches.
  std::vector<std::uint32_t> table;
  std::uint32_t binomial_below = 0;
  std::uint32_t binomial_children = 0;
};

/// `Table` is built from a vector. The functions are constexpr so that a GPU may call them.
template <class Table>
class BasicBranching {
 public:
  explicit BasicBranching(const Parameters& parameters)
      : BasicBranching(BranchingRules(parameters)) {}

  /// `random` has 31 bits.
  [[nodiscard]] constexpr std::uint32_t children(std::uint32_t depth, std::uint32_t random) const {
    if (depth >= levels_) return random < binomial_below_ ? binomial_children_ : 0;
    const std::uint32_t* const thresholds = &table_[table_[depth]];
    std::uint32_t count = 0;
    while (random >= thresholds[count]) ++count;
    return count;
  }

  /// False only for a leaf. It has no branch, so that a loop over many nodes can be vectorised.
  [[nodiscard]] bool may_have_children(std::uint32_t depth, std::uint32_t random) const {
    return (depth < levels_) | (random < binomial_below_);
  }

 private:
  explicit BasicBranching(BranchingRules rules)
      : table_(std::move(rules.table)),
        levels_(rules.levels),
        binomial_below_(rules.binomial_below),
        binomial_children_(rules.binomial_children) {}

  Table table_;
  std::uint32_t levels_;
  std::uint32_t binomial_below_;
  std::uint32_t binomial_children_;
};

using Branching = BasicBranching<std::vector<std::uint32_t>>;

}  // namespace uts
