// rivno-reaction and its solver, beside the reaction's exact solution and a plain serial loop.
#include <bit>
#include <cmath>
#include <vector>

#include "launch.hpp"
#include "reaction/chemistry.hpp"

namespace {

// Along a solution of du/dt = rate u^2 (1 - u), ln(u / (1 - u)) - 1 / u grows by `rate` a time
// step.
double exact_progress(double progress, double rate) {
  if (progress <= 0 || progress >= 1) return progress;
  const auto integral = [](double u) { return std::log(u / (1 - u)) - 1 / u; };
  const double wanted = integral(progress) + rate;
  double low = progress;
  double high = 1;
  for (int halving = 0; halving < 60; ++halving) {
    const double middle = (low + high) / 2;
    (integral(middle) < wanted ? low : high) = middle;
  }
  return low;
}

// The program's plate in one array, with no MPI and no Rivno.
template <class Advance>
std::vector<double> burn_serially(int rows, int width, int steps, const Advance& advance) {
  std::vector<double> plate(rows * width);
  std::fill_n(plate.begin(), width, 1);
  for (int step = 0; step < steps; ++step) {
    const auto old = [&, before = plate](int row, int column) {
      return before[std::clamp(row, 0, rows - 1) * width + std::clamp(column, 0, width - 1)];
    };
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < width; ++column) {
        const double around = old(row, column - 1) + old(row, column + 1) + old(row - 1, column) +
                              old(row + 1, column);
        const double diffused = old(row, column) + 0.2 * (around - 4 * old(row, column));
        plate[row * width + column] = advance(diffused, 8 + 8 * (1.0 * column / width));
      }
    }
  }
  return plate;
}

TEST(ReactionSolver, ApproachesTheExactSolutionAsTheToleranceShrinks) {
  for (const double accuracy : {0.1, 1e-4, 1e-6, 1e-9}) {
    reaction::Solver solver(accuracy);
    for (const double rate : {8, 12, 16}) {
      for (const double progress : {0.0, 1e-9, 1e-3, 0.02, 0.07, 0.1, 0.3, 0.9, 1 - 1e-7, 1.0}) {
        const double advanced = solver.advance(progress, rate);
        // The tolerance holds for each of CVODE's steps, and ignition magnifies their errors.
        EXPECT_NEAR(advanced, exact_progress(progress, rate), 300 * accuracy)
            << progress << " at rate " << rate;
        EXPECT_THAT(advanced, testing::AllOf(testing::Ge(progress), testing::Le(1)));
      }
    }
  }
}

TEST(ReactionSolver, GivesTheDigitsOfANewSolverWhateverItDidBefore) {
  for (const double accuracy : {0.1, 1e-4, 1e-9}) {
    reaction::Solver used(accuracy);
    for (int cell = 0; cell < 500; ++cell) {
      const double progress = std::pow(cell * 193 % 500 / 500.0, 3);
      const double rate = 8 + cell % 9;
      ASSERT_EQ(used.advance(progress, rate), reaction::Solver(accuracy).advance(progress, rate))
          << "cell " << cell << " at accuracy " << accuracy;
    }
  }
}

TEST_F(Apps, ReactionBurnsTheCellsThatTheExactSolutionBurns) {
  const auto burnt = std::ranges::count_if(burn_serially(30, 40, 25, exact_progress),
                                           [](double u) { return u > 0.5; });
  // The front has crossed two of three ranks, and has not reached the end.
  EXPECT_THAT(burnt, testing::AllOf(testing::Gt(800), testing::Lt(1200)));
  EXPECT_EQ(result(3, "reaction --rows=30 --width=40 --steps=25 --accuracy=1e-7")["burnt"], burnt);
}

TEST_F(Apps, ReactionGivesThePlainLoopsDigitsOnAnyRanksAndThreads) {
  const auto with_new_solver = [](double progress, double rate) {
    return reaction::Solver(1e-8).advance(progress, rate);
  };
  std::uint64_t sum = 0;
  for (std::uint64_t weight = 1; const double u : burn_serially(12, 150, 8, with_new_solver)) {
    sum += std::exchange(weight, weight + 2) * std::bit_cast<std::uint64_t>(u);
  }
  const std::string command = "reaction --rows=12 --width=150 --steps=8 --accuracy=1e-8 ";
  for (const auto& [ranks, flags] : {std::pair{1, "--threads=1"},
                                     {1, "--threads=3"},
                                     {2, "--threads=2"},
                                     {3, "--threads=1"},
                                     {3, "--balance=none"}}) {
    EXPECT_EQ(result(ranks, command + flags)["checksum"], sum % 1'000'000'007)
        << ranks << " ranks, " << flags;
  }
}

}  // namespace
