// Branch and bound for the highest, or lowest, of a trial's items.
#pragma once

#include "tasks.hpp"

namespace soak {

/// A result is the height of an item that improved the bound, so none may be lost. With
/// `Goal::minimum` the bound is that height negated.
struct Peak {
  static constexpr bool commutative = true;
  RollOfNodes tree;
  int sign;

  static int height(std::int64_t item) { return 1 + Random(item).below(100'000); }
  static int highest(Interval items) {
    int best = 0;
    for (std::int64_t item = items.begin; item < items.end; ++item) {
      best = std::max(best, height(item));
    }
    return best;
  }

  [[nodiscard]] rivno::Bound bound() const {
    return {0, sign > 0 ? rivno::Goal::maximum : rivno::Goal::minimum};
  }
  // Loose enough that much of the tree is searched.
  [[nodiscard]] double priority(Interval items) const {
    return sign * (highest(items) + 3000 * double(items.size()));
  }
  [[nodiscard]] bool is_worth_it(Interval items, const rivno::Context& context) const {
    return sign * (priority(items) - context.bound()) > 0;
  }

  int compute(Interval items, rivno::Context& context) const {
    if (!is_worth_it(items, context)) return 0;
    const int best = highest(items);
    const bool improves = context.improve(sign * best);
    // The other ranks get the bound well before its solution is in a result.
    for (std::int64_t item = items.begin; item < items.end; ++item) tree.trial.visit(item);
    return improves ? best : 0;
  }
  static int merge(int left, int right) { return std::max(left, right); }

  void children(Interval node, rivno::Children<Interval>& out,
                const rivno::Context& context) const {
    if (is_worth_it(node, context)) tree.children(node, out);
  }
  int value(Interval node, rivno::Context& context) const {
    return compute(RollOfNodes::own_item(node), context);
  }
};

}  // namespace soak
