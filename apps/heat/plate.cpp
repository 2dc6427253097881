#include "plate.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace heat {

// A chequerboard, so that a few sweeps change something on every rank. No inner cell starts at 0,
// where arriving heat would make subnormal numbers, which are slow.
void start_row(std::int64_t size, std::int64_t row, double* cells) {
  constexpr std::int64_t squares = 8;
  std::fill_n(cells, size, row == 0 ? hottest : 0);
  if (row == 0 || row == size - 1) return;
  for (std::int64_t column = 1; column < size - 1; ++column) {
    cells[column] = (row * squares / size + column * squares / size) % 2 == 0 ? 20 : 80;
  }
}

double relax_row(std::int64_t size, const double* above, const double* here, const double* below,
                 double* next) {
  const auto relax = [&](std::int64_t column, double& most) {
    const double mean =
        0.25 * ((above[column] + below[column]) + (here[column - 1] + here[column + 1]));
    const double change = std::abs(mean - here[column]);
    most = most > change ? most : change;
    next[column] = mean;
  };
  // One maximum for each vector lane, since a single one would make each cell depend on the last.
  constexpr std::int64_t lanes = 8;
  std::array<double, lanes> most{};
  std::int64_t column = 1;
  for (; column + lanes < size; column += lanes) {
#pragma omp simd
    for (std::int64_t lane = 0; lane < lanes; ++lane) relax(column + lane, most[lane]);
  }
  for (; column < size - 1; ++column) relax(column, most[0]);
  next[0] = here[0];
  next[size - 1] = here[size - 1];
  return std::ranges::max(most);
}

std::uint64_t row_sum(std::int64_t size, std::int64_t row, const double* cells) {
  std::uint64_t sum = 0;
  for (std::int64_t column = 0; column < size; ++column) {
    const auto bits = std::bit_cast<std::uint64_t>(cells[column]);
    sum += (bits ^ (bits >> 32)) * static_cast<std::uint64_t>(2 * (row * size + column) + 1);
  }
  return sum;
}

}  // namespace heat
