// The parameters of a UTS tree, and those of the official trees.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace uts {

struct Parameters {
  /// binomial, geometric or hybrid.
  std::string kind;
  /// How a geometric tree's branching changes with depth: linear, cyclic or fixed.
  std::string shape;
  /// The root's branching.
  double b = 0;
  /// The depth that the shape refers to.
  std::int64_t d = 0;
  /// A binomial node has `m` children with probability `q`.
  double q = 0;
  std::int64_t m = 0;
  /// The seed.
  std::int64_t r = 0;
};

inline const std::map<std::string, Parameters>& official_trees() {
  static const std::map<std::string, Parameters> trees{
      {"T1", {"geometric", "fixed", 4, 10, 0, 0, 19}},
      {"T2", {"geometric", "cyclic", 6, 16, 0, 0, 502}},
      {"T3", {"binomial", "fixed", 2000, 10, 0.124875, 8, 42}},
      {"T4", {"hybrid", "linear", 6, 16, 0.234375, 4, 1}},
      {"T5", {"geometric", "linear", 4, 20, 0, 0, 34}},
      {"T1L", {"geometric", "fixed", 4, 13, 0, 0, 29}},
      {"T2L", {"geometric", "cyclic", 7, 23, 0, 0, 220}},
      {"T3L", {"binomial", "fixed", 2000, 10, 0.200014, 5, 7}},
      {"T1XL", {"geometric", "fixed", 4, 15, 0, 0, 29}},
      {"T1XXL", {"geometric", "fixed", 4, 15, 0, 0, 19}},
      {"T2XXL", {"binomial", "fixed", 2000, 10, 0.499999995, 2, 0}},
      {"T3XXL", {"binomial", "fixed", 2000, 10, 0.499995, 2, 316}},
      {"T1WL", {"geometric", "fixed", 4, 18, 0, 0, 19}},
  };
  return trees;
}

}  // namespace uts
