// A solver in the old style: its state is global, and its caller supplies the work array.
#pragma once

#include <cstddef>

namespace fins {

inline constexpr double largest_m = 100;
inline constexpr std::size_t work_length = 101'000;

/// Like a Fortran COMMON block, this rules out two calls at once.
inline struct {
  std::size_t points;
  double diagonal;
} common;

inline void set_up(double m) {
  common.points = static_cast<std::size_t>(1000 * (1 + m));
  const double step = m / static_cast<double>(common.points);
  common.diagonal = 2 + step * step;
}

/// The tip's temperature, for u'' = m^2 u with u(0) = 1 and an insulated tip. It is 1 / cosh(m).
inline double solve(double* work) {
  // From the tip, each temperature as a multiple of the one before it.
  work[common.points - 1] = 2 / common.diagonal;
  for (std::size_t i = common.points - 1; i-- > 0;) work[i] = 1 / (common.diagonal - work[i + 1]);
  double temperature = 1;
  for (std::size_t i = 0; i < common.points; ++i) temperature *= work[i];
  return temperature;
}

}  // namespace fins
