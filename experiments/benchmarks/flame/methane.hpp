// Methane burning in air, with Cantera and the mechanism GRI-Mech 3.0.
#pragma once

#include <memory>
#include <span>
#include <vector>

namespace methane {

/// A steady, flat flame in a stoichiometric mixture at 300 K and one atmosphere.
struct Flame {
  /// In pascals.
  double pressure = 0;
  /// In metres a second.
  double speed = 0;
  /// Of each grid point, in metres, from the fresh side to the burnt side. The temperature is
  /// halfway between those of the two sides at 0.
  std::vector<double> positions;
  std::vector<double> temperatures;
  /// The mass fractions at the grid points, for each species.
  std::vector<std::vector<double>> fractions;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(pressure, speed, positions, temperatures, fractions);
  }
};

/// Takes a few seconds.
Flame solve_flame();

/// Integrates a cell's chemistry at constant pressure, with CVODES. Only one thread may use a
/// reactor at a time.
class Reactor {
 public:
  Reactor();
  Reactor(Reactor&&) noexcept;
  ~Reactor();

  /// The digits do not depend on earlier calls.
  void advance(double& temperature, double pressure, std::span<double> fractions, double seconds);

 private:
  class Equations;
  std::unique_ptr<Equations> equations_;
};

}  // namespace methane
