// Calls whose values are large or have a `load` of their own, so that one rank can fail to take
// them.
#include "calls.hpp"
#include "planted_failures.hpp"
#include "tasks.hpp"

namespace soak {
namespace {

using planted::Bulky;

struct BulkySum {
  Trial trial;
  std::size_t bytes = 0;

  [[nodiscard]] Bulky compute(Interval piece) const {
    Bulky made{0, std::vector<char>(bytes)};
    for (const std::int64_t item : Roll{trial}.compute(piece)) made.sum += item;
    return made;
  }
  static Bulky merge(Bulky left, const Bulky& right) { return left.sum += right.sum, left; }
};

struct BulkyTally {
  static constexpr bool commutative = true;
  BulkySum task;

  [[nodiscard]] Bulky identity() const { return task.compute({}); }
  void accumulate(Interval piece, Bulky& to) const { to.sum += task.compute(piece).sum; }
  static Bulky merge(Bulky left, const Bulky& right) {
    return BulkySum::merge(std::move(left), right);
  }
};

}  // namespace

bool large_values(Runtime& runtime, const Trial& trial, Random random) {
  const BulkySum task{trial, random.below(4) == 0 ? 0 : planted::large_bytes};
  const Interval root{0, std::min<std::int64_t>(trial.items, 60)};
  const std::int64_t whole = root.end * (root.end - 1) / 2;
  const auto row = [&](std::int64_t item) { return task.compute({item, item + 1}); };
  // Nearly all the work lies on one rank, so that cells travel.
  std::vector<Bulky> cells(runtime.is_root() ? root.end : 1, {0, std::vector<char>(task.bytes)});
  for (std::int64_t item = 0; item < std::ssize(cells); ++item) cells[item].sum = item;

  const auto what = planted::Failure::Of(random.below(2));
  const int number = 1 + random.below(1 << random.below(6));
  const bool is_victim = trial.fault == Fault::value_is_lost && trial.rank == trial.victim_rank;
  const planted::Failure failure(what, is_victim ? number : 0);
  std::int64_t sum = 0;
  switch (random.below(7)) {
    case 0:
      return runtime.from_root([&] { return task.compute(root); }).sum == whole;
    case 1:
      return runtime.run(task, root).sum == whole;
    case 2:
      return runtime.submit(task, root).get().sum == whole;
    case 3:
      return runtime.run(BulkyTally{task}, root).sum == whole;
    case 4:
      runtime.map(root, row, [&](std::int64_t /*item*/, const Bulky& made) { sum += made.sum; });
      return sum == (runtime.is_root() ? whole : 0);
    case 5:
      for (const Bulky& made : runtime.transform(first_numbers(root.end), row)) sum += made.sum;
      return sum == whole;
    default:
      runtime.for_each(std::span(cells), [&](Bulky& cell) { cell.sum += row(cell.sum).sum; });
      for (const Bulky& cell : cells) sum += cell.sum;
      return sum == (runtime.is_root() ? 2 * whole : 0);
  }
}

}  // namespace soak
