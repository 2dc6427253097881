// One cell's stiff reaction over one time step. It is costly only where the cell is burning.
#pragma once

#include <algorithm>

namespace reaction {

struct Cell {
  /// From 0, fresh, to 1, burnt.
  double progress = 0;
  /// The reaction's rate constant, in time steps.
  double rate = 0;
};

/// du/dt = rate u^2 (1 - u), in explicit steps over which u changes by at most `accuracy`.
struct React {
  double accuracy;

  void operator()(Cell& cell) const {
    double& u = cell.progress;
    for (double left = 1; left > 0;) {
      const double speed = cell.rate * u * u * (1 - u);
      const double step = speed * left > accuracy ? accuracy / speed : left;
      u = std::min(1.0, u + speed * step);
      left -= step;
    }
  }
};

}  // namespace reaction
