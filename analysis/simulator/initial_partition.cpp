#include "initial_partition.hpp"

#include "balancer/partition/presplit.hpp"

namespace simulator {
namespace {

// Empty where the data gives no reason to prefer a rank.
std::vector<InitialAssignment> assignments_by_data(const Scenario& scenario,
                                                   const Workload& workload, const Input& input,
                                                   std::span<const double> capacities) {
  std::vector<InitialAssignment> assignments;
  for (int rank = 0; rank < scenario.ranks; ++rank) {
    double seconds = 0;
    const auto find = [&](const balancer::Piece& piece) {
      balancer::Holdings holdings = input.holdings(piece);
      seconds += double(holdings.size()) * scenario.costs.split_seconds;
      return holdings;
    };
    balancer::Piece root = workload.root();
    std::optional<balancer::Assignment> assignment =
        assign_by_data(workload, root, find, capacities, rank);
    if (!assignment) return {};
    assignments.push_back({std::move(*assignment), seconds});
  }
  return assignments;
}

}  // namespace

std::vector<InitialAssignment> initial_assignments(const Scenario& scenario,
                                                   const Workload& workload, const Input* input,
                                                   std::span<const double> capacities) {
  std::vector<InitialAssignment> assignments;
  if (input != nullptr && has_usual_start(scenario.plan)) {
    assignments = assignments_by_data(scenario, workload, *input, capacities);
    if (!assignments.empty()) return assignments;
  }
  // The pre-split is made once, but every rank pays for it, since every real one makes its own.
  std::vector<balancer::Piece> pieces =
      presplit(workload, workload.root(), scenario.plan, scenario.workers());
  const double seconds =
      workload.take_seconds() + double(pieces.size()) * scenario.costs.split_seconds;
  for (balancer::Assignment& assignment :
       deal_all(std::move(pieces), scenario.plan, workload.mode, capacities)) {
    assignments.push_back({std::move(assignment), seconds});
  }
  return assignments;
}

}  // namespace simulator
