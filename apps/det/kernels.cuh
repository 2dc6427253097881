// The elimination of elimination.hpp on a GPU, for many primes at once, with panels of 32 columns.
// Residues lie in memory as floats, and are summed as doubles.
#pragma once

#include <climits>

#include "entries.hpp"

namespace det::kernels {

// NOLINTBEGIN(modernize-avoid-c-arrays): shared memory and registers.

inline constexpr int threads = 256;
inline constexpr int panel = 32;
inline constexpr int tile_rows = 128;
inline constexpr int tile_columns = 64;

/// A matrix for each prime, chosen by `blockIdx.z`. Each is padded with the identity to whole
/// panels.
struct Stack {
  [[nodiscard]] __device__ Field field() const { return Field(primes[blockIdx.z]); }
  [[nodiscard]] __device__ float* matrix() const {
    return matrices + std::size_t{blockIdx.z} * side * side;
  }
  [[nodiscard]] __device__ double& determinant() const { return determinants[blockIdx.z]; }

  const std::uint32_t* primes;
  double* determinants;
  float* matrices;
  int side;
};

/// A block for each column.
// NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes its arguments by value.
static __global__ void load_words(Stack stack, Entries entries) {
  const Field field = stack.field();
  const int column = blockIdx.x;
  for (int row = threadIdx.x; row < stack.side; row += threads) {
    const bool inside = row < entries.side && column < entries.side;
    const int word = inside ? entries.words[column * entries.side + row] : int{row == column};
    stack.matrix()[column * stack.side + row] = static_cast<float>(field.reduced(word));
  }
  if (column == 0 && threadIdx.x == 0) stack.determinant() = 1;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
static __global__ void load_long_entries(Stack stack, Entries entries) {
  const std::size_t i = std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (i >= entries.long_entries.size()) return;
  const LongEntry entry = entries.long_entries[i];
  stack.matrix()[entry.column * stack.side + entry.row] =
      static_cast<float>(entry.residue(entries.digits, stack.field()));
}

/// A panel, as it would be after the column operations so far. All of a block's threads call each
/// function that is not const.
struct Panel {
  /// `row` counts from the panel's top.
  [[nodiscard]] __device__ double at(int row, int column) const {
    double sum = 0;
#pragma unroll
    for (int k = 0; k < panel; ++k)
      sum = fma(double{top[k * side + row]}, operations[k][column], sum);
    return field.reduced(sum);
  }

  /// Swaps in the first row that has no 0 in that column. Returns false if there is none.
  __device__ bool swap_in_pivot(int index) {
    __shared__ int found;
    if (threadIdx.x == 0) found = INT_MAX;
    __syncthreads();
    for (int row = index + 1 + threadIdx.x; row < height; row += threads) {
      if (at(row, index) != 0) atomicMin(&found, row);
    }
    __syncthreads();
    const int row = found;
    if (row == INT_MAX) return false;
    for (int column = threadIdx.x; column < height; column += threads) {
      float* const values = top + column * side;
      const float other = values[row];
      values[row] = values[index];
      values[index] = other;
    }
    __syncthreads();
    return true;
  }

  /// Makes that row the identity's. Returns its factor of the determinant.
  __device__ double take_pivot(int index) {
    __shared__ double row[panel];
    __shared__ double scaled[panel];
    const int lane = threadIdx.x;
    if (lane < panel) row[lane] = at(index, lane);
    __syncthreads();
    double sign = 1;
    if (row[index] == 0) {
      if (!swap_in_pivot(index)) return 0;
      sign = -1;
      if (lane < panel) row[lane] = at(index, lane);
      __syncthreads();
    }
    const double pivot = row[index];
    if (lane < panel) scaled[lane] = field.reduced(operations[lane][index] * field.inverse(pivot));
    __syncthreads();
    const int column = lane % panel;
    for (int k = lane / panel; k < panel; k += threads / panel) {
      double& entry = operations[k][column];
      entry = column == index ? scaled[k] : field.reduced(fma(-scaled[k], row[column], entry));
    }
    __syncthreads();
    return sign * pivot;
  }

  /// Applies the operations to a row.
  __device__ void settle(int row) const {
    double sums[panel]{};
#pragma unroll 4
    for (int k = 0; k < panel; ++k) {
      const double entry = top[k * side + row];
#pragma unroll
      for (int j = 0; j < panel; ++j) sums[j] = fma(entry, operations[k][j], sums[j]);
    }
#pragma unroll
    for (int j = 0; j < panel; ++j)
      top[j * side + row] = static_cast<float>(field.reduced(sums[j]));
  }

  Field field;
  float* top;
  int side;
  int height;
  /// The matrix by which the operations multiply the panel.
  double (*operations)[panel];
};

/// A block for each prime.
static __global__ void __launch_bounds__(threads) reduce_panel(Stack stack, int first) {
  __shared__ double operations[panel][panel];
  double determinant = stack.determinant();
  for (int i = threadIdx.x; i < panel * panel; i += threads) {
    operations[i / panel][i % panel] = i / panel == i % panel ? 1 : 0;
  }
  __syncthreads();
  Panel columns{stack.field(), stack.matrix() + first * stack.side + first, stack.side,
                stack.side - first, operations};
  for (int index = 0; index < panel && determinant != 0; ++index) {
    determinant = columns.field.reduced(determinant * columns.take_pivot(index));
  }
  if (threadIdx.x == 0) stack.determinant() = determinant;
  for (int row = panel + threadIdx.x; row < columns.height; row += threads) columns.settle(row);
}

/// A block for each tile of what lies below and right of the panel, and 8 x 4 entries a thread.
static __global__ void __launch_bounds__(threads, 2) eliminate(Stack stack, int first) {
  constexpr int lanes = 16;
  constexpr int rows = tile_rows / lanes;
  constexpr int columns = tile_columns * lanes / threads;
  __shared__ double left[panel][tile_rows];
  __shared__ double above[tile_columns][panel];
  const int side = stack.side;
  float* const matrix = stack.matrix();
  const int first_row = first + panel + blockIdx.x * tile_rows;
  const int first_column = first + panel + blockIdx.y * tile_columns;
  const int own_row = threadIdx.x % lanes;
  const int own_column = threadIdx.x / lanes * columns;
  const auto entry = [&](int row, int column) {
    return row < side && column < side ? matrix[column * side + row] : 0.0F;
  };

#pragma unroll
  for (int round = 0; round < panel * tile_rows / threads; ++round) {
    const unsigned i = round * threads + threadIdx.x;
    left[i / tile_rows][i % tile_rows] = entry(first_row + i % tile_rows, first + i / tile_rows);
  }
#pragma unroll
  for (int round = 0; round < panel * tile_columns / threads; ++round) {
    const unsigned i = round * threads + threadIdx.x;
    above[i / panel][i % panel] = -entry(first + i % panel, first_column + i / panel);
  }
  double sums[columns][rows];
#pragma unroll
  for (int n = 0; n < columns * rows; ++n) {
    sums[n / rows][n % rows] =
        entry(first_row + own_row + n % rows * lanes, first_column + own_column + n / rows);
  }
  __syncthreads();
#pragma unroll 4
  for (int k = 0; k < panel; ++k) {
#pragma unroll
    for (int n = 0; n < columns * rows; ++n) {
      double& sum = sums[n / rows][n % rows];
      sum = fma(left[k][own_row + n % rows * lanes], above[own_column + n / rows][k], sum);
    }
  }
  const Field field = stack.field();
#pragma unroll
  for (int n = 0; n < columns * rows; ++n) {
    const int row = first_row + own_row + n % rows * lanes;
    const int column = first_column + own_column + n / rows;
    if (row < side && column < side) {
      matrix[column * side + row] = static_cast<float>(field.reduced(sums[n / rows][n % rows]));
    }
  }
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace det::kernels
