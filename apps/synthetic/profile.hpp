// What each item of a synthetic job costs.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <rivno/interval.hpp>
#include <rivno/random.hpp>

namespace synthetic {

enum class Shape : std::uint8_t { flat, cubic, spike, lognormal };

struct Profile {
  Shape shape;
  std::int64_t items;
  double mean_seconds;
  double sigma;
  std::uint64_t seed;

  [[nodiscard]] double seconds(rivno::Interval piece) const {
    if (shape != Shape::lognormal) {
      const double total = mean_seconds * static_cast<double>(items);
      return total * (share_before(piece.end) - share_before(piece.begin));
    }
    double sum = 0;
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      rivno::RandomStream random(seed, i);
      const double radius = std::sqrt(-2 * std::log(random.uniform()));
      const double normal = radius * std::cos(2 * std::numbers::pi * random.uniform());
      sum += std::exp(sigma * normal - sigma * sigma / 2);
    }
    return mean_seconds * sum;
  }

  /// The share of the cost in the items before `item`.
  [[nodiscard]] double share_before(std::int64_t item) const {
    if (item == 0) return 0;
    if (shape == Shape::spike) {
      const std::int64_t costly = (items + 99) / 100;
      return std::max(0.0,
                      static_cast<double>(item - (items - costly)) / static_cast<double>(costly));
    }
    const double x = static_cast<double>(item) / static_cast<double>(items);
    return shape == Shape::cubic ? x * x * x * x : x;
  }
};

}  // namespace synthetic
