// The integrands, each with its range, and the midpoint rule's item for any of them.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <rivno/host_device.hpp>
#include <rivno/interval.hpp>

#include "kernels/kernel.hpp"

namespace integrate {

/// Its integral is pi.
struct Pi {
  static constexpr int number = 0;
  static constexpr double from = 0, to = 1;
  RIVNO_HOST_DEVICE double operator()(double x) const { return 4 / (1 + x * x); }
};

/// 2.
struct Sine {
  static constexpr int number = 1;
  static constexpr double from = 0, to = std::numbers::pi;
  RIVNO_HOST_DEVICE double operator()(double x) const { return std::sin(x); }
};

/// 2/3. It is steep without bound at 0.
struct Root {
  static constexpr int number = 2;
  static constexpr double from = 0, to = 1;
  RIVNO_HOST_DEVICE double operator()(double x) const { return std::sqrt(x); }
};

/// cos(1) - cos(1000). Nearly all of its waves lie in the first hundredth of the range.
struct Chirp {
  static constexpr int number = 3;
  static constexpr double from = 1e-3, to = 1;
  RIVNO_HOST_DEVICE double operator()(double x) const { return std::sin(1 / x) / (x * x); }
};

template <class F>
struct Midpoint {
  double step;
  const kernels::Kernel* kernel = &kernels::portable;

  RIVNO_HOST_DEVICE double operator()(std::int64_t i) const {
    return F{}(F::from + (static_cast<double>(i) + 0.5) * step);
  }
  [[nodiscard]] double compute(rivno::Interval points) const {
    return kernel->midpoint_sums[F::number](step, points);
  }
};

}  // namespace integrate
