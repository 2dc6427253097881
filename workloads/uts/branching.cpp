#include "branching.hpp"

#include <cmath>
#include <numbers>

namespace uts {
namespace {

constexpr std::uint32_t random_limit = 1U << 31;
constexpr int most_children = 100;

double mean_children(const Parameters& tree, std::int64_t depth) {
  const auto h = static_cast<double>(depth);
  const auto d = static_cast<double>(tree.d);
  if (depth == 0) return tree.b;
  if (tree.shape == "linear") return tree.b * (1 - h / d);
  if (tree.shape == "fixed") return h < d ? tree.b : 0;
  return h > 5 * d ? 0 : std::pow(tree.b, std::sin(2 * std::numbers::pi * h / d));
}

// Bisection on the benchmark's own formula, so that the table rounds exactly as it does.
std::vector<std::uint32_t> geometric_thresholds(double mean) {
  std::vector<std::uint32_t> thresholds;
  const double scale = std::log(1 - 1 / (1 + mean));
  for (int count = 1; mean > 0 && count <= most_children; ++count) {
    std::uint32_t low = 0;
    for (std::uint32_t high = random_limit; low < high;) {
      const std::uint32_t middle = low + (high - low) / 2;
      if (std::log(1 - middle / double{random_limit}) / scale >= count) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    thresholds.push_back(low);
  }
  return thresholds;
}

}  // namespace

BranchingRules::BranchingRules(const Parameters& parameters) {
  if (parameters.kind != "geometric") {
    binomial_below = static_cast<std::uint32_t>(std::ceil(parameters.q * random_limit));
    binomial_children = static_cast<std::uint32_t>(parameters.m);
  }
  const bool binomial = parameters.kind == "binomial";
  const std::int64_t d = parameters.d;
  levels = static_cast<std::uint32_t>(binomial                       ? 1
                                      : parameters.kind == "hybrid"  ? (d + 1) / 2
                                      : parameters.shape == "cyclic" ? 5 * d + 1
                                                                     : d);
  table.resize(levels);
  for (std::uint32_t depth = 0; depth < levels; ++depth) {
    table[depth] = static_cast<std::uint32_t>(table.size());
    const auto thresholds = binomial
                                ? std::vector<std::uint32_t>(static_cast<std::size_t>(parameters.b))
                                : geometric_thresholds(mean_children(parameters, depth));
    table.insert(table.end(), thresholds.begin(), thresholds.end());
    table.push_back(random_limit);
  }
}

}  // namespace uts
