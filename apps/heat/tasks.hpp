// The tasks that start, sweep and inspect the plate. Their items are its rows.
#pragma once

#include <algorithm>
#include <rivno/rivno.hpp>

#include "plate.hpp"

namespace heat {

using Grid = rivno::Array<double, 2>;

/// Fills both grids, since a sweep leaves the top and bottom rows alone. Returns the number of
/// rows.
struct Start {
  static constexpr bool commutative = true;
  Grid first;
  Grid second;

  void needs(rivno::Interval rows, rivno::Needs& needs) const {
    needs.writes(first, rows);
    needs.writes(second, rows);
  }
  std::uint64_t compute(rivno::Interval rows, rivno::Context& context) const {
    for (const auto cells : {context.writes(first), context.writes(second)}) {
      for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        start_row(first.columns(), row, &cells(row, 0));
      }
    }
    return rows.size();
  }
  static std::uint64_t merge(std::uint64_t left, std::uint64_t right) { return left + right; }
};

/// One Jacobi sweep over inner rows. Returns the largest change of a cell.
struct Sweep {
  static constexpr bool commutative = true;
  Grid from;
  Grid to;

  // A shadow (halo) of one row is the only communication that the task declares. Rivno fetches a
  // neighbour's row while it computes the pieces that need none.
  void needs(rivno::Interval rows, rivno::Needs& needs) const {
    needs.reads(from, rows, 1);
    needs.writes(to, rows);
  }
  double compute(rivno::Interval rows, rivno::Context& context) const {
    const auto old = context.reads(from);
    const auto next = context.writes(to);
    const std::int64_t size = from.columns();
    double change = 0;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      change = std::max(
          change, relax_row(size, &old(row - 1, 0), &old(row, 0), &old(row + 1, 0), &next(row, 0)));
    }
    return change;
  }
  static double merge(double left, double right) { return std::max(left, right); }
};

/// Returns the checksum and the centre's temperature. Files of `--record` hold this type's name.
struct Survey {
  static constexpr bool commutative = true;
  Grid grid;

  struct Found {
    std::uint64_t sum = 0;
    /// The temperature of the middle cell, and 0 from a piece without it.
    double centre = 0;
  };

  void needs(rivno::Interval rows, rivno::Needs& needs) const { needs.reads(grid, rows); }
  Found compute(rivno::Interval rows, rivno::Context& context) const {
    const auto cells = context.reads(grid);
    const std::int64_t size = grid.columns();
    Found found;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      found.sum += row_sum(size, row, &cells(row, 0));
      if (row == size / 2) found.centre = cells(row, size / 2);
    }
    return found;
  }
  static Found merge(Found left, Found right) {
    return {left.sum + right.sum, left.centre + right.centre};
  }
};

}  // namespace heat
