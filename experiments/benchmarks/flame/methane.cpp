// All of bench-flame's calls to Cantera.
#include "methane.hpp"

#include <cantera/base/Solution.h>
#include <cantera/kinetics/Kinetics.h>
#include <cantera/numerics/Integrator.h>
#include <cantera/oneD/Boundary1D.h>
#include <cantera/oneD/DomainFactory.h>
#include <cantera/oneD/Flow1D.h>
#include <cantera/oneD/Sim1D.h>
#include <cantera/thermo/ThermoPhase.h>

#include <algorithm>
#include <mutex>

namespace methane {
namespace {

std::shared_ptr<Cantera::Solution> load_mechanism(const std::string& transport) {
  // Cantera keeps the files that it has read in a cache that all threads share.
  static std::mutex loading;
  const std::scoped_lock lock(loading);
  return Cantera::newSolution("gri30.yaml", "gri30", transport);
}

}  // namespace

Flame solve_flame() {
  constexpr double fresh_temperature = 300;
  constexpr double guessed_speed = 0.4;
  const auto solution = load_mechanism("mixture-averaged");
  Cantera::ThermoPhase& gas = *solution->thermo();
  gas.setEquivalenceRatio(1, "CH4", "O2:0.21,N2:0.79");
  gas.setState_TP(fresh_temperature, Cantera::OneAtm);
  const std::vector<double> fresh(gas.massFractions(), gas.massFractions() + gas.nSpecies());
  const double mass_flux = guessed_speed * gas.density();

  const auto inlet = Cantera::newBoundary1D("inlet", solution);
  std::vector<double> fresh_moles(gas.nSpecies());
  gas.getMoleFractions(fresh_moles.data());
  inlet->setMoleFractions(fresh_moles.data());
  inlet->setMdot(mass_flux);
  inlet->setTemperature(fresh_temperature);
  const auto flow = Cantera::newFlow1D("free-flow", solution);
  flow->setupUniformGrid(6, 0.03);
  flow->setRefineCriteria(10, 0.3, 0.5);
  flow->setEnergyEnabled(true);
  std::vector<std::shared_ptr<Cantera::Domain1D>> domains{
      inlet, flow, Cantera::newBoundary1D("outlet", solution)};
  const auto simulation = Cantera::newSim1D(domains);

  // The first guess is a ramp from the fresh mixture to its equilibrium.
  gas.setState_TPY(fresh_temperature, Cantera::OneAtm, fresh.data());
  gas.equilibrate("HP");
  const auto guess = [&](const std::string& name, double before, double after) {
    flow->setProfile(name, {0, 0.3, 0.7, 1}, {before, before, after, after});
  };
  guess("velocity", guessed_speed, mass_flux / gas.density());
  guess("T", fresh_temperature, gas.temperature());
  for (std::size_t k = 0; k < fresh.size(); ++k) {
    guess(gas.speciesName(k), fresh[k], gas.massFraction(k));
  }
  simulation->setFixedTemperature((fresh_temperature + gas.temperature()) / 2);
  simulation->solve(0);

  Flame flame{Cantera::OneAtm, flow->values("velocity")[0], flow->grid(), flow->values("T"), {}};
  for (double& position : flame.positions) position -= simulation->fixedTemperatureLocation();
  for (const std::string& name : gas.speciesNames()) flame.fractions.push_back(flow->values(name));
  return flame;
}

/// The unknowns are the temperature and then the mass fractions.
class Reactor::Equations final : public Cantera::FuncEval {
 public:
  Equations() {
    integrator_->setTolerances(1e-6, 1e-12);
    integrator_->setLinearSolverType("DENSE");
    integrator_->initialize(0, *this);
  }

  void advance(double& temperature, double pressure, std::span<double> fractions, double seconds) {
    pressure_ = pressure;
    initial_[0] = temperature;
    std::ranges::copy(fractions, initial_.begin() + 1);
    integrator_->reinitialize(0, *this);
    integrator_->integrate(seconds);
    temperature = integrator_->solution(0);
    std::copy_n(integrator_->solution() + 1, fractions.size(), fractions.begin());
  }

  [[nodiscard]] std::size_t neq() const override { return initial_.size(); }
  void getState(double* state) override { std::ranges::copy(initial_, state); }

  void eval(double /*time*/, double* state, double* change, double* /*parameters*/) override {
    gas_.setMassFractions_NoNorm(state + 1);
    gas_.setState_TP(state[0], pressure_);
    gas_.getPartialMolarEnthalpies(enthalpies_.data());
    double* const production = change + 1;
    kinetics_.getNetProductionRates(production);
    const std::vector<double>& weights = gas_.molecularWeights();
    double heat = 0;
    for (std::size_t k = 0; k < enthalpies_.size(); ++k) {
      heat -= enthalpies_[k] * production[k];
      production[k] *= weights[k] / gas_.density();
    }
    change[0] = heat / (gas_.density() * gas_.cp_mass());
  }

 private:
  std::shared_ptr<Cantera::Solution> solution_ = load_mechanism("none");
  Cantera::ThermoPhase& gas_ = *solution_->thermo();
  Cantera::Kinetics& kinetics_ = *solution_->kinetics();
  double pressure_ = 0;
  std::vector<double> initial_ = std::vector<double>(1 + gas_.nSpecies());
  std::vector<double> enthalpies_ = std::vector<double>(gas_.nSpecies());
  std::unique_ptr<Cantera::Integrator> integrator_{Cantera::newIntegrator("CVODE")};
};

Reactor::Reactor() : equations_(std::make_unique<Equations>()) {}
Reactor::Reactor(Reactor&&) noexcept = default;
Reactor::~Reactor() = default;

void Reactor::advance(double& temperature, double pressure, std::span<double> fractions,
                      double seconds) {
  equations_->advance(temperature, pressure, fractions, seconds);
}

}  // namespace methane
