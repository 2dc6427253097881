// The workspaces of function objects, and how long they are kept.
#include <numeric>

#include "support.hpp"

namespace {

/// It cannot be moved, and notices two workers that use it at once.
struct CountedSolver {
  static inline std::atomic<int> made = 0;
  static inline std::atomic<int> alive = 0;

  explicit CountedSolver(std::int64_t its_factor) : factor(its_factor) { ++made, ++alive; }
  ~CountedSolver() { --alive; }
  std::int64_t solve(std::int64_t i) {
    EXPECT_FALSE(is_busy.exchange(true));
    support::nap(2e-5);
    is_busy = false;
    return factor * i;
  }

  std::int64_t factor;
  std::atomic<bool> is_busy = false;
};

struct SolvesAfresh {
  [[nodiscard]] CountedSolver make_workspace() const {
    return CountedSolver(factor >= 0 ? factor : throw std::runtime_error("no mechanism"));
  }
  std::int64_t operator()(std::int64_t i, CountedSolver& solver) const { return solver.solve(i); }
  void operator()(std::int64_t i, double& result, CountedSolver& solver) const {
    result = double(solver.solve(i));
  }
  std::int64_t factor;
};
struct SolvesAndKeeps : SolvesAfresh {
  [[nodiscard]] std::int64_t fingerprint() const { return factor; }
};
struct SolvesInPlace {
  static CountedSolver make_workspace() { return CountedSolver(3); }
  void operator()(double& cell, CountedSolver& solver) const {
    cell = double(solver.solve(std::int64_t(cell)));
  }
};

class Workspaces : public testing::Test {
 protected:
  Workspaces() { CountedSolver::made = 0; }
  ~Workspaces() override { EXPECT_EQ(CountedSolver::alive, 0); }

  static void use_in_every_call(rivno::Runtime& runtime, const SolvesAndKeeps& f) {
    const std::vector<std::int64_t> inputs = support::numbers({0, 40});
    std::vector<std::int64_t> wanted = inputs;
    for (std::int64_t& value : wanted) value *= f.factor;

    EXPECT_EQ(runtime.reduce({0, 40}, std::int64_t{0}, f), 780 * f.factor);
    EXPECT_EQ(runtime.transform(inputs, f), wanted);
    runtime.map({0, 40}, f, [&](std::int64_t i, std::int64_t row) { EXPECT_EQ(row, wanted[i]); });
    runtime.parallel_for({0, 40}, f, {.external_effects = true});
    std::vector<std::int64_t> outputs(40);
    runtime.for_each(std::span(inputs), std::span(outputs), f, {.cells_are_values = true});
    EXPECT_EQ(outputs, wanted);
    std::vector<double> reals(40);
    runtime.for_each(rivno::fields(rivno::in(inputs), rivno::out(reals)), f,
                     {.cells_are_values = true});
    EXPECT_THAT(reals, testing::ElementsAreArray(wanted));
  }
};

TEST_F(Workspaces, AreKeptUntilTheFingerprintChanges) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  for (const std::int64_t factor : {2, 5, 2}) {
    CountedSolver::made = 0;
    for (int step = 0; step < 2; ++step) use_in_every_call(runtime, {{factor}});
    EXPECT_LE(CountedSolver::made, 2);
    EXPECT_LE(CountedSolver::alive, 2);
    EXPECT_GE(support::world_sum(CountedSolver::made), 1);
  }
}

struct SolvesWithStep {
  [[nodiscard]] CountedSolver make_workspace() const { return CountedSolver(factor); }
  [[nodiscard]] std::int64_t fingerprint() const { return factor; }
  std::int64_t operator()(std::int64_t i, CountedSolver& solver) const {
    return step * solver.solve(i);
  }
  std::int64_t factor;
  std::int64_t step;
};

TEST_F(Workspaces, LeaveTheOtherMembersToBeCompared) {
  if (support::world_ranks() == 1) GTEST_SKIP();
  rivno::Runtime runtime(MPI_COMM_WORLD);
  support::expect_error([&] { runtime.transform({0, 40}, SolvesWithStep{2, runtime.rank()}); },
                        {"step"});
  EXPECT_EQ(runtime.reduce({0, 40}, std::int64_t{0}, SolvesWithStep{2, 3}), 780 * 6);
}

TEST_F(Workspaces, LastOneCallWithoutAFingerprint) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  for (const std::int64_t factor : {2, 5})
    EXPECT_EQ(runtime.reduce({0, 40}, std::int64_t{0}, SolvesAfresh{factor}), 780 * factor);
  std::vector<double> cells(30, 2);
  CountedSolver::made = 0;
  runtime.for_each(std::span(cells), SolvesInPlace{});
  EXPECT_THAT(cells, testing::Each(6));
  EXPECT_LE(CountedSolver::made, 2);
  EXPECT_EQ(CountedSolver::alive, 0);
}

TEST_F(Workspaces, ThatCannotBeMadeFailTheCall) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  support::expect_error([&] { runtime.try_transform({0, 9}, SolvesAndKeeps{{-1}}); },
                        {"make_workspace threw", "no mechanism"});
  use_in_every_call(runtime, {{2}});
}

}  // namespace
