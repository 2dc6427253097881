// The local search: simulated annealing over the links.
#pragma once

#include <memory>
#include <vector>

#include "budget.hpp"
#include "demand.hpp"
#include "move_evaluator.hpp"
#include "move_predictor.hpp"
#include "temperature.hpp"

namespace topology {

/// Up to this many pairs, `sparse_evaluator` is quicker than `dense_evaluator`.
inline std::size_t sparse_pairs(const Demand& demand) { return 16 * std::size_t(demand.nodes()); }

class Annealing {
 public:
  /// The demand has some traffic, and outlives this.
  Annealing(const Demand& demand, int paths, Random& random);

  /// Returns the best graph that it visits. `start` must have `paths` disjoint paths between every
  /// two nodes, and no room for another link. It runs until the stage is over, or the cost reaches
  /// the lower bound.
  Graph run(Graph start, TemperatureSchedule schedule, const Stage& stage);

 private:
  class Walk;

  const Demand& demand_;
  int paths_;
  Random& random_;
  std::unique_ptr<MoveEvaluator> evaluator_;
  /// The weight of each pair, as a matrix of nodes by nodes.
  std::vector<float> weights_;
  /// The links that moves try to add. A heavier pair is listed more often.
  std::vector<Link> candidate_links_;
  /// For each radius from 1.
  std::vector<MovePredictor> predictors_;
};

}  // namespace topology
