#include "calls.hpp"

#include "balancer/policy/grain.hpp"
#include "tasks.hpp"

namespace soak {
namespace {

struct RollInAnyOrder : Roll {
  static constexpr bool commutative = true;
};

struct RollOnOneThread : Roll {
  static constexpr bool thread_safe = false;
};

rivno::RunOptions draw_run_options(const Runtime& runtime, Random& random) {
  rivno::RunOptions options;
  if (random.below(5) == 0) options.min_size = 1 + random.below(9);
  if (random.below(5) == 0) options.alignment = 1 + random.below(9);
  if (runtime.ranks() > 1 && random.below(5) == 0) {
    options.idle_ranks = {random.below(runtime.ranks())};
  }
  return options;
}

template <class Task>
bool run_roll(Runtime& runtime, const Trial& trial, Random random) {
  List list =
      runtime.run(Task{Roll{trial}}, Interval{0, trial.items}, draw_run_options(runtime, random));
  if (std::same_as<Task, RollInAnyOrder>) std::ranges::sort(list);
  return list == first_numbers(trial.items);
}

bool run_leaves(Runtime& runtime, const Trial& trial, Random /*random*/) {
  return runtime.run(RollOfLeaves{{trial}}, RollOfLeaves::Ends{0, trial.items}) ==
         first_numbers(trial.items);
}

bool run_in_order(Runtime& runtime, const Trial& trial, Random random) {
  const rivno::Options& options = runtime.options();
  if (!options.reproducible || random.below(2) == 0) return run_roll<Roll>(runtime, trial, random);
  const std::uint64_t leaf = options.grain.rule == rivno::Grain::Rule::fixed
                                 ? options.grain.items
                                 : rivno::detail::reproducible_leaf_size(trial.items, false);
  const Interval root{0, trial.items};
  return runtime.run(Shape{trial}, root) == Shape::by_recursion(root, leaf);
}

/// Its result is small, and is the range that it covers unless a merge was out of order.
struct Cover {
  Trial trial;

  [[nodiscard]] Interval compute(Interval piece) const {
    for (std::int64_t i = piece.begin; i < piece.end; ++i) trial.visit(i);
    return piece;
  }
  [[nodiscard]] Interval merge(Interval left, Interval right) const {
    trial.trip(Fault::merge_throws, right.begin, right.end);
    return left.end == right.begin ? Interval{left.begin, right.end} : Interval{-1, -2};
  }
};

// Quick steps teach the runtime to expect a short run, and the last step has the fault.
bool steps(Runtime& runtime, const Trial& trial, Random random) {
  const Interval root{0, trial.items};
  const bool adds = random.below(2) == 0;
  Trial quick = trial.without_fault();
  quick.slow_items = random.below(3);
  bool right = true;
  for (int left = 2 + random.below(20); left > 0; --left) {
    const Trial now = left > 1 ? quick : trial;
    const auto square = [now](std::int64_t i) { return now.visit(i), i * i; };
    right &=
        adds ? 6 * runtime.reduce(root, std::int64_t{0}, square, {}, {.fingerprint = "squares"}) ==
                   (root.end - 1) * root.end * (2 * root.end - 1)
             : runtime.run(Cover{now}, root) == root;
  }
  return right;
}

bool tally(Runtime& runtime, const Trial& trial, Random random) {
  return runtime.run(Visits{trial}, Interval{0, trial.items}, draw_run_options(runtime, random)) ==
         List(trial.items, 1);
}

bool search(Runtime& runtime, const Trial& trial, Random random) {
  return runtime.search(RollOfNodes{{trial}, 1 + random.below(6)}, Interval{0, trial.items}) ==
         first_numbers(trial.items);
}

// The ranks' shares are uneven, and some are empty.
List own_items(const Runtime& runtime, const Trial& trial, Random& random) {
  List cuts{0, trial.items};
  for (int rank = 1; rank < runtime.ranks(); ++rank) {
    cuts.push_back(random.below(2) * random.below(int(trial.items) + 1));
  }
  std::ranges::sort(cuts);
  List mine(cuts[runtime.rank() + 1] - cuts[runtime.rank()]);
  std::iota(mine.begin(), mine.end(), cuts[runtime.rank()]);
  return mine;
}

bool for_each(Runtime& runtime, const Trial& trial, Random random) {
  const List before = own_items(runtime, trial, random);
  List after = before;
  const auto change = [&](std::int64_t item) { return trial.visit(item), 3 * item + 1; };
  if (random.below(2) == 0) {
    runtime.for_each(std::span(after), [&](std::int64_t& cell) { cell = change(cell); },
                     {.cells_are_values = true});
  } else {
    runtime.for_each(std::span(before), std::span(after), change, {.cells_are_values = true});
  }
  return std::ranges::equal(before, after, {}, [](std::int64_t item) { return 3 * item + 1; });
}

bool map(Runtime& runtime, const Trial& trial, Random /*random*/) {
  List rows;
  runtime.map(
      {0, trial.items}, [&](std::int64_t item) { return trial.visit(item), std::to_string(item); },
      [&](std::int64_t item, const std::string& row) {
        trial.trip(Fault::merge_throws, item, item + 1);
        rows.push_back(row == std::to_string(item) ? item : -1);
      });
  return rows == first_numbers(runtime.is_root() ? trial.items : 0);
}

// One task has the fault, and only those that come after it may fail with it.
bool submit(Runtime& runtime, const Trial& trial, Random random) {
  const int count = pick(random, std::array{1, 2, 3, 5, trial.items < 50 ? 40 : 4});
  const int faulty = random.below(count);
  std::vector<rivno::Future<List>> futures;
  std::vector<bool> tainted;
  for (int task = 0; task < count; ++task) {
    std::vector<rivno::AnyFuture> after;
    tainted.push_back(task == faulty);
    for (int n = task == 0 ? 0 : random.below(3); n > 0; --n) {
      const int older = random.below(task);
      after.push_back(futures[older]);
      if (tainted[older]) tainted[task] = true;
    }
    const Roll roll{task == faulty ? trial : trial.without_fault()};
    futures.push_back(
        random.below(2) == 0
            ? runtime.submit_after(after, roll, Interval{0, trial.items})
            : runtime.submit_after(after, RollOfLeaves{roll}, RollOfLeaves::Ends{0, trial.items}));
  }
  const auto attempt = [&](int task) -> std::optional<List> {
    try {
      return futures[task].get();
    } catch (const rivno::Error&) {
      return std::nullopt;
    }
  };
  bool right = true;
  for (int n = 0; n < count; ++n) {
    // Ranks ask in different orders.
    const int task = (n + runtime.rank()) % count;
    const bool fails = tainted[task] && !attempt(faulty);
    right &= fails ? !attempt(task) : futures[task].get() == first_numbers(trial.items);
  }
  if (right) futures[faulty].get();
  return right;
}

struct Stencil : Roll {
  rivno::Array<std::int64_t> in, out, visits;

  void needs(Interval piece, rivno::Needs& needs) const {
    needs.reads(in, piece, 1);
    needs.writes(out, piece);
    needs.updates(visits, piece);
  }
  List compute(Interval piece, rivno::Context& context) const {
    const auto from = context.reads(in);
    for (std::int64_t i = piece.begin; i < piece.end; ++i) {
      context.writes(out)[i] = from[i] + (i > 0 ? from[i - 1] : -1);
      ++context.updates(visits)[i];
    }
    return Roll::compute(piece);
  }
};

bool arrays(Runtime& runtime, const Trial& trial, Random random) {
  const auto spread = [&] {
    if (random.below(4) == 0) {
      // An unused end makes it large enough for shared memory.
      rivno::Blocks blocks;
      for (int rank = 1; rank < runtime.ranks(); ++rank)
        blocks.cuts.push_back(trial.items * rank / runtime.ranks());
      return runtime.array<std::int64_t>(trial.items + (1 << 17), blocks);
    }
    const std::array<rivno::Blocks, 3> layouts{
        {{}, {.cyclic = 5 + random.below(60)}, {.ranks = {random.below(runtime.ranks())}}}};
    return runtime.array<std::int64_t>(trial.items, pick(random, layouts));
  };
  const Stencil task{{trial}, spread(), spread(), spread()};
  for (const auto block : task.in.blocks()) {
    std::iota(block.begin(), block.end(), block.range().begin);
  }
  const Interval root{0, trial.items};
  const rivno::RunOptions options = draw_run_options(runtime, random);
  const List list = random.below(3) == 0 ? runtime.submit(task, root, options).get()
                                         : runtime.run(task, root, options);
  const auto out = runtime.replicate(task.out);
  bool right = list == first_numbers(trial.items);
  for (std::int64_t i = 0; i < trial.items; ++i) right &= out.whole()[i] == 2 * i - 1;
  for (const auto block : task.visits.blocks()) {
    for (std::int64_t i = block.range().begin; i < block.range().end; ++i)
      right &= block[i] == (i < trial.items ? 1 : 0);
  }
  return right;
}

}  // namespace

std::span<const Call> calls() {
  static constexpr std::array all{Call{"run", run_in_order},
                                  Call{"commutative run", run_roll<RollInAnyOrder>},
                                  Call{"run on one thread", run_roll<RollOnOneThread>},
                                  Call{"run without sizes", run_leaves},
                                  Call{"steps", steps},
                                  Call{"tally", tally},
                                  Call{"search", search},
                                  Call{"for_each", for_each, true, false},
                                  Call{"map", map},
                                  Call{"submit", submit},
                                  Call{"arrays", arrays, true, false},
                                  Call{"large values", large_values, false, false},
                                  Call{"early stop", stop_early, false},
                                  Call{"bound", optimise, false}};
  return all;
}

}  // namespace soak
