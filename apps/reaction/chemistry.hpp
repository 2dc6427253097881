// One cell's stiff reaction over one time step. It is costly only where the cell is burning.
#pragma once

#include <memory>

namespace reaction {

/// Integrates du/dt = rate u^2 (1 - u) with SUNDIALS' CVODE. The progress u goes from 0, fresh, to
/// 1, burnt, and time is counted in time steps. Only one thread may use a solver at a time.
class Solver {
 public:
  /// `accuracy` is the relative tolerance. The absolute tolerance is a hundredth of it.
  explicit Solver(double accuracy);
  Solver(Solver&&) noexcept;
  ~Solver();

  /// The progress one time step later. Its digits do not depend on earlier calls.
  double advance(double progress, double rate);

 private:
  struct Cvode;
  std::unique_ptr<Cvode> cvode_;
};

/// Each worker makes one solver, and keeps it for all time steps, since the fingerprint stays the
/// same.
struct React {
  double accuracy;

  [[nodiscard]] Solver make_workspace() const { return Solver(accuracy); }
  [[nodiscard]] double fingerprint() const { return accuracy; }

  void operator()(double& progress, const double& rate, Solver& solver) const {
    progress = solver.advance(progress, rate);
  }
};

}  // namespace reaction
