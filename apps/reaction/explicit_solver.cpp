// For a build without SUNDIALS: explicit steps, over which the progress changes by at most
// `accuracy`.
#include <algorithm>

#include "chemistry.hpp"

namespace reaction {
namespace {

class ExplicitSolver final : public Solver {
 public:
  explicit ExplicitSolver(double accuracy) : accuracy_(accuracy) {}

  double advance(double progress, double rate) override {
    for (double left = 1; left > 0;) {
      const double speed = burning_speed(progress, rate);
      const double step = speed * left > accuracy_ ? accuracy_ / speed : left;
      progress = std::min(1.0, progress + speed * step);
      left -= step;
    }
    return progress;
  }

 private:
  double accuracy_;
};

}  // namespace

const char* solver_name() { return "explicit"; }

std::unique_ptr<Solver> make_solver(double accuracy) {
  return std::make_unique<ExplicitSolver>(accuracy);
}

}  // namespace reaction
