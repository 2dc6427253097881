// A sparse matrix in compressed rows, spread over the ranks, and its product with a vector.
#pragma once

#include <cstdint>
#include <numeric>
#include <rivno/rivno.hpp>
#include <vector>

namespace spmv {

/// Every rank holds the whole vector, which at this length takes 2 GiB.
constexpr std::int32_t most_side = 1 << 28;

struct Entry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

/// The rows that a rank holds.
inline rivno::Interval rows_of(std::int64_t rows, int rank, int ranks) {
  return {rows * rank / ranks, rows * (rank + 1) / ranks};
}

/// What one rank knows of a matrix: its shape, and the entries of its own rows in any order.
struct Part {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<Entry> entries{};
};

struct Matrix {
  std::int64_t rows;
  std::int64_t columns;
  rivno::Blocks row_blocks;
  /// Where each row's entries start, and last their number. `needs` looks here for any piece, so
  /// every rank has it all.
  std::vector<std::int64_t> starts;
  rivno::Array<std::int32_t> column_of;
  rivno::Array<double> value_of;

  [[nodiscard]] rivno::Interval entries_of(rivno::Interval some_rows) const {
    return {starts[some_rows.begin], starts[some_rows.end]};
  }
};

/// Collective. Each row keeps its entries' order, so its sum has the same bits on any ranks.
inline Matrix assemble(rivno::Runtime& runtime, const Part& part) {
  rivno::Blocks row_blocks;
  for (int rank = 1; rank < runtime.ranks(); ++rank) {
    row_blocks.cuts.push_back(rows_of(part.rows, rank, runtime.ranks()).begin);
  }
  const auto lengths = runtime.array<std::int64_t>(part.rows, row_blocks);
  for (const auto mine : lengths.blocks()) {
    for (const Entry& entry : part.entries) ++mine[entry.row];
  }
  std::vector<std::int64_t> starts(part.rows + 1);
  const auto all = runtime.replicate(lengths);
  std::inclusive_scan(all.whole().begin(), all.whole().end(), starts.begin() + 1);

  // The entries are distributed as the rows are, so a piece that stays on its rank moves no data.
  rivno::Blocks entry_blocks;
  for (const std::int64_t row : row_blocks.cuts) entry_blocks.cuts.push_back(starts[row]);
  const auto column_of = runtime.array<std::int32_t>(starts.back(), entry_blocks);
  const auto value_of = runtime.array<double>(starts.back(), entry_blocks);
  if (!part.entries.empty()) {
    const auto unplaced = lengths.blocks().front();
    const auto columns = column_of.blocks().front();
    const auto values = value_of.blocks().front();
    for (const Entry& entry : part.entries) {
      const std::int64_t place = starts[entry.row + 1] - unplaced[entry.row]--;
      columns[place] = entry.column;
      values[place] = entry.value;
    }
  }
  return {part.rows, part.columns, row_blocks, std::move(starts), column_of, value_of};
}

/// Sets y = A x, and returns the number of entries that it multiplied.
struct Product {
  static constexpr bool commutative = true;
  const Matrix& a;
  rivno::Array<const double> x;
  rivno::Array<double> y;

  /// Rows differ widely in length, so their number alone says little of a piece's cost.
  [[nodiscard]] std::uint64_t size(rivno::Interval rows) const {
    return rows.size() + a.entries_of(rows).size();
  }
  void needs(rivno::Interval rows, rivno::Needs& needs) const {
    needs.reads(a.column_of, a.entries_of(rows));
    needs.reads(a.value_of, a.entries_of(rows));
    needs.reads(x, {0, a.columns});
    needs.writes(y, rows);
  }
  std::uint64_t compute(rivno::Interval rows, rivno::Context& context) const {
    const auto columns = context.reads(a.column_of);
    const auto values = context.reads(a.value_of);
    const auto in = context.reads(x);
    const auto out = context.writes(y);
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      double sum = 0;
      for (std::int64_t i = a.starts[row]; i < a.starts[row + 1]; ++i) {
        sum += values[i] * in[columns[i]];
      }
      out[row] = sum;
    }
    return values.size();
  }
  static std::uint64_t merge(std::uint64_t left, std::uint64_t right) { return left + right; }
};

}  // namespace spmv
