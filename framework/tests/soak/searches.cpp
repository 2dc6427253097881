// Calls that a task, a time limit or a bound cuts short.
#include <mutex>

#include "calls.hpp"
#include "peak.hpp"

namespace soak {
namespace {

double draw_time_limit(Random& random) {
  return pick(random, std::array{0.0, 0.0, 0.0, 1e-6, 1e-3, 4e-3});
}

/// Lists its items as a task or a tree, notes those that this rank saw, and stops at one of them.
struct Seeker {
  RollOfNodes tree;
  std::int64_t wanted;
  std::mutex& mutex;
  List& seen;

  /// Without one, a resumed run computes a witness again, whose items would count as seen.
  [[nodiscard]] std::int64_t fingerprint() const { return wanted; }
  List compute(Interval piece, rivno::Context& context) const {
    if (piece.begin <= wanted && wanted < piece.end) context.stop();
    List list = tree.compute(piece);
    const std::lock_guard lock(mutex);
    seen.insert(seen.end(), list.begin(), list.end());
    return list;
  }
  [[nodiscard]] List merge(List left, const List& right) const {
    return tree.merge(std::move(left), right);
  }
  void children(Interval node, rivno::Children<Interval>& out) const { tree.children(node, out); }
  List value(Interval node, rivno::Context& context) const {
    return compute(RollOfNodes::own_item(node), context);
  }
};

struct SeekingTally {
  static constexpr bool commutative = true;
  Seeker seeker;

  [[nodiscard]] std::int64_t fingerprint() const { return seeker.wanted; }
  static List identity() { return {}; }
  void accumulate(Interval piece, List& list, rivno::Context& context) const {
    list = merge(std::move(list), seeker.compute(piece, context));
  }
  [[nodiscard]] List merge(List left, const List& right) const {
    return seeker.merge(std::move(left), right);
  }
};

}  // namespace

// The result must hold all that any rank computed, once and in order.
bool stop_early(Runtime& runtime, const Trial& trial, Random random) {
  std::mutex mutex;
  List seen;
  const Seeker seeker{{{trial}, 4}, random.below(int(trial.items * 5 / 4) + 1), mutex, seen};
  const rivno::RunOptions options{.time_limit = draw_time_limit(random)};
  const Interval root{0, trial.items};
  const int form = random.below(3);
  const auto found = form == 0   ? runtime.run_partial(seeker, root, options)
                     : form == 1 ? runtime.search_partial(seeker, root, options)
                                 : runtime.run_partial(SeekingTally{seeker}, root, options);
  List list = found.result.value_or(List{});
  if (form == 2) std::ranges::sort(list);
  std::ranges::sort(seen);
  if (std::ranges::adjacent_find(list, std::greater_equal{}) != list.end()) return false;
  if (!std::ranges::includes(list, seen)) return false;
  if (std::ranges::binary_search(list, seeker.wanted)) return found.stop == rivno::Stop::task;
  if (found.stop == rivno::Stop::none) return list == first_numbers(trial.items);
  return found.stop == rivno::Stop::time_limit && options.time_limit > 0;
}

bool optimise(Runtime& runtime, const Trial& trial, Random random) {
  const Peak peak{{{trial}, 4}, random.below(2) == 0 ? 1 : -1};
  const rivno::RunOptions options{.time_limit = draw_time_limit(random)};
  const Interval root{0, trial.items};
  const auto found = random.below(2) == 0 ? runtime.run_partial(peak, root, options)
                                          : runtime.search_partial(peak, root, options);
  const int best = found.result.value_or(0);
  if (found.bound != peak.sign * best) return false;
  if (found.stop == rivno::Stop::none) return best == Peak::highest(root) && !found.open_bound;
  const double hope = std::max<double>(best, peak.sign * found.open_bound.value_or(0));
  return found.stop == rivno::Stop::time_limit && options.time_limit > 0 &&
         hope >= Peak::highest(root);
}

}  // namespace soak
