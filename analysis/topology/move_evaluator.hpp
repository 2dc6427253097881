// Computes a move's change in cost one radius at a time, so that a bad move can be dropped early.
#pragma once

#include <memory>
#include <vector>

#include "budget.hpp"
#include "demand.hpp"
#include "neighbourhoods.hpp"

namespace topology {

/// A move's change in cost, as far as the neighbourhoods up to some radius show it.
struct CostDelta {
  double change = 0;
  // The weight of the pairs whose cost may rise further, and of those whose cost may fall.
  double may_rise = 0;
  double may_fall = 0;
};

/// It measures paths only up to a hop limit, and counts any longer path as one hop over the limit.
class MoveEvaluator {
 public:
  virtual ~MoveEvaluator() = default;

  /// The radius of the neighbourhoods that it needs for that limit.
  [[nodiscard]] virtual int radius_for(int hop_limit) const = 0;
  /// Starts from a graph in which the pairs have these hops.
  virtual void reset(const std::vector<int>& hops, int max_radius) = 0;
  /// Call it for each radius from 1, after updating the neighbourhoods to that radius. At the
  /// largest radius, the result is the move's whole change.
  virtual CostDelta evaluate(const Neighbourhoods& neighbourhoods, int radius,
                             const Stage& stage) = 0;
  /// Accepts the move, which must have been evaluated at every radius.
  virtual void commit() = 0;
};

/// For few pairs. It finds the radius at which the neighbourhoods of a pair's two nodes intersect,
/// so it needs only half the hop limit.
std::unique_ptr<MoveEvaluator> sparse_evaluator(const Demand& demand);

/// For many pairs. It looks up the weight of each node that has entered or left a neighbourhood.
std::unique_ptr<MoveEvaluator> dense_evaluator(const Demand& demand);

}  // namespace topology
