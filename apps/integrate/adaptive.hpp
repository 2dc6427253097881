// Adaptive Simpson quadrature: a task whose subproblems are real intervals, and have no size.
#pragma once

#include <cmath>
#include <optional>
#include <utility>

namespace integrate {

struct Panel {
  double from = 0;
  double to = 0;
};

template <class F>
struct Adaptive {
  double tolerance;

  /// Refuses once the panel is accurate enough, which is the only cut-off.
  [[nodiscard]] std::optional<std::pair<Panel, Panel>> split(Panel panel) const {
    const double width = panel.to - panel.from;
    const auto [coarse, fine] = estimates(panel);
    // Below this the difference is rounding, and no narrower panel would do better.
    const double noise = 1e-12 * std::abs(fine);
    const double allowed = 15 * tolerance * width / (F::to - F::from);
    // Five points of a wide panel can agree by chance.
    const bool trusted = width < (F::to - F::from) / 64;
    if ((trusted && std::abs(fine - coarse) <= allowed + noise) || width < 1e-12)
      return std::nullopt;
    const double middle = panel.from + width / 2;
    return std::pair{Panel{panel.from, middle}, Panel{middle, panel.to}};
  }

  [[nodiscard]] double compute(Panel panel) const {
    const auto [coarse, fine] = estimates(panel);
    return fine + (fine - coarse) / 15;
  }

  [[nodiscard]] double merge(double left, double right) const { return left + right; }

  /// Simpson's rule on the whole panel, and on its two halves.
  static std::pair<double, double> estimates(Panel panel) {
    const double width = panel.to - panel.from;
    const auto at = [&](double part) { return F{}(panel.from + part * width); };
    const double ends = at(0) + at(1);
    const double middle = at(0.5);
    return {width / 6 * (ends + 4 * middle),
            width / 12 * (ends + 4 * (at(0.25) + at(0.75)) + 2 * middle)};
  }
};

}  // namespace integrate
