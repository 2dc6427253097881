// One cell's stiff reaction over one time step. It is costly only where the cell is burning.
#pragma once

#include <memory>

namespace reaction {

/// How fast a cell's progress grows, from 0, fresh, to 1, burnt. `rate` is in time steps.
inline double burning_speed(double progress, double rate) {
  return rate * progress * progress * (1 - progress);
}

/// An integrator, which only one thread may use at a time.
class Solver {
 public:
  virtual ~Solver() = default;
  /// The progress one time step later.
  virtual double advance(double progress, double rate) = 0;
};

// The build chooses between cvode_solver.cpp and explicit_solver.cpp for these two.
const char* solver_name();
std::unique_ptr<Solver> make_solver(double accuracy);

/// Each worker gets one solver, and keeps it over all time steps, since the fingerprint stays the
/// same.
struct React {
  double accuracy;

  [[nodiscard]] std::unique_ptr<Solver> make_workspace() const { return make_solver(accuracy); }
  [[nodiscard]] double fingerprint() const { return accuracy; }

  void operator()(double& progress, const double& rate, std::unique_ptr<Solver>& solver) const {
    if (burning_speed(progress, rate) > 0) progress = solver->advance(progress, rate);
  }
};

}  // namespace reaction
