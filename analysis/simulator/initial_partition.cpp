#include "initial_partition.hpp"

#include "balancer/partition/own_block.hpp"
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

std::vector<InitialAssignment> blocks(const Scenario& scenario, const Workload& workload,
                                      std::span<const double> capacities) {
  std::vector<InitialAssignment> assignments;
  for (int rank = 0, next = 0; rank < scenario.ranks; ++rank) {
    const int block = capacities[rank] > 0 ? next++ : -1;
    balancer::Assignment own =
        assign_block(workload, workload.root(), {rank, scenario.ranks, scenario.workers(), block});
    // A split for each level on the way to each piece, which is a little more than it takes.
    double splits = 0;
    for (const balancer::WorkRange& range : own.work) {
      for (const balancer::Piece& piece : range.pieces) splits += double(piece.path.depth());
    }
    assignments.push_back({std::move(own), splits * scenario.costs.split_seconds});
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
  if (starts_from_blocks(workload, scenario.plan)) return blocks(scenario, workload, capacities);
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
