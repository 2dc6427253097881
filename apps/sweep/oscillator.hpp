// The forced Van der Pol oscillator, x'' = mu (1 - x^2) x' - x + forcing sin(t).
#pragma once

#include <algorithm>
#include <array>
#include <boost/numeric/odeint/stepper/controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace sweep {

struct Motion {
  /// The largest |x| at a step in the second half of the time.
  double amplitude = 0;
  std::int64_t steps = 0;
};

/// The equation stiffens as mu grows, so the steps grow with it. Throws past `most_steps`.
inline Motion solve(double mu, double forcing, double duration, std::int64_t most_steps) {
  namespace ode = boost::numeric::odeint;
  using State = std::array<double, 2>;
  using Stepper = ode::controlled_runge_kutta<ode::runge_kutta_dopri5<State>>;
  const auto slope = [&](const State& x, State& dx, double t) {
    dx = {x[1], mu * (1 - x[0] * x[0]) * x[1] - x[0] + forcing * std::sin(t)};
  };
  Stepper stepper(Stepper::error_checker_type(1e-9, 1e-9));
  State x{2, 0};
  State dx{};
  slope(x, dx, 0);
  Motion motion;
  double dt = 1e-3;
  for (double t = 0; t < duration; ++motion.steps) {
    if (motion.steps == most_steps) {
      throw std::runtime_error("too stiff for " + std::to_string(most_steps) + " steps");
    }
    stepper.try_step(slope, x, dx, t, dt);
    if (t > duration / 2) motion.amplitude = std::max(motion.amplitude, std::abs(x[0]));
  }
  return motion;
}

}  // namespace sweep
