// Predicts a move's final change in cost from its evaluation up to one radius, so that a bad move
// can be rejected early. It learns as the search runs, by quantile regression.
#pragma once

#include <array>
#include <numeric>

#include "move_evaluator.hpp"

namespace topology {

/// `typical_change` is the mean absolute change in cost of a random move.
class MovePredictor {
 public:
  /// A low estimate: only about 3% of such moves end with a smaller change.
  [[nodiscard]] double optimistic_change(const CostDelta& delta, double typical_change) const {
    const Features features = features_of(delta, typical_change);
    return std::inner_product(features.begin(), features.end(), coefficients_.begin(),
                              delta.change);
  }

  [[nodiscard]] bool needs_samples() const { return samples_ < 1500; }

  void train(const CostDelta& delta, double typical_change, double change) {
    constexpr double quantile = 0.03;
    const Features features = features_of(delta, typical_change);
    const double size = features[0] + features[1] + features[2];
    if (size <= 0) return;
    // The learning rate starts high and decays.
    const double learning_rate = 0.03 + 1 / (1 + ++samples_ / 100);
    const double gradient =
        change < optimistic_change(delta, typical_change) ? quantile - 1 : quantile;
    for (std::size_t i = 0; i < features.size(); ++i)
      coefficients_[i] += learning_rate * gradient * features[i] / size;
  }

 private:
  using Features = std::array<double, 3>;

  static Features features_of(const CostDelta& delta, double typical_change) {
    return {typical_change / 4, delta.may_rise, delta.may_fall};
  }

  Features coefficients_{-1, 0, 0};
  double samples_ = 0;
};

}  // namespace topology
