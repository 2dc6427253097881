// Reads a CSV table's numbers as a matrix of traffic.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "matrix_layout.hpp"
#include "numerals.hpp"
#include "text_file.hpp"
#include "trace.hpp"

namespace flows {
namespace {

/// Whether the last row and column sum up the others, whatever they are called.
bool ends_with_totals(const Trace& trace) {
  const int last = static_cast<int>(trace.ranks.size()) - 1;
  if (last < 2) return false;
  // For each row and each column, the sum of its other cells less its last cell.
  std::vector<double> surpluses(2 * trace.ranks.size());
  double all = 0;
  for (int from = 0; from <= last; ++from) {
    for (const ReceiverRange& range : trace.ranks[from].point_to_point.to) {
      surpluses[from] += range.first == last ? -range.bytes : range.bytes;
      surpluses[last + 1 + range.first] += from == last ? -range.bytes : range.bytes;
      all += range.bytes;
    }
  }
  return std::ranges::all_of(surpluses, [&](double rest) { return std::abs(rest) < 1e-9 * all; });
}

/// Point or comma, as decided by the first cell that is a number with only one of them.
char decimal_mark_of(const CsvTable& table) {
  const Row* doubtful_row = nullptr;
  std::string_view doubtful;
  for (const Row& row : table.rows) {
    for (const std::string_view cell : row.cells) {
      if (cell.find_first_of(".,") == std::string_view::npos) continue;
      const bool fits_point = value_of(cell, '.').has_value();
      if (fits_point != value_of(cell, ',').has_value()) return fits_point ? '.' : ',';
      // Commas between cells go with decimal points.
      const bool is_plain = table.separator == ',' && cell.find(',') == std::string_view::npos;
      if (fits_point && !is_plain && doubtful_row == nullptr) {
        doubtful_row = &row;
        doubtful = cell;
      }
    }
  }
  if (doubtful_row == nullptr) return '.';
  throw table.error(doubtful_row->line,
                    fmt::format("{} may have decimals or thousands; save the numbers without "
                                "grouping, or with other than three decimals",
                                cli::shown(doubtful)));
}

}  // namespace

Trace parse_matrix(std::string_view text, const std::string& path) {
  CsvTable table = parse_csv(text, path);
  if (table.rows.empty()) throw table.error(1, "there is no matrix in the file");
  const Headers headers = trim_to_matrix(table);

  const int first_line = table.rows[0].line;
  const std::size_t columns = table.rows[0].cells.size() - headers.column;
  if (headers.row) table.rows.erase(table.rows.begin());
  for (Row& row : table.rows)
    row.cells.erase(row.cells.begin(), row.cells.begin() + headers.column);
  const char mark = decimal_mark_of(table);

  Trace trace{{}, true};
  for (const Row& row : table.rows) {
    std::vector<ReceiverRange>& ranges = trace.ranks.emplace_back().point_to_point.to;
    for (int to = 0; to < std::ssize(row.cells); ++to) {
      const std::string_view cell = row.cells[to];
      const double bytes = cell.empty() ? 0 : value_of(cell, mark).value_or(-1);
      if (bytes < 0 || bytes > most_bytes) {
        throw table.error(row.line,
                          fmt::format("column {} has {}, which is not a number from 0 to {}{}",
                                      to + 1 + headers.column, cli::shown(cell), most_bytes,
                                      is_numeral(cell) && !value_of(cell, mark)
                                          ? " with the decimal mark of the others"
                                          : ""));
      }
      if (bytes > 0) ranges.push_back({to, to, bytes, 0});
    }
  }
  if (table.rows.size() != columns || columns == 0) {
    throw table.error(first_line,
                      fmt::format("the matrix is not square: it has {} rows and {} columns of "
                                  "numbers; a rank with no traffic needs its zeros or its labels",
                                  table.rows.size(), columns));
  }
  if (ends_with_totals(trace)) {
    throw table.error(table.rows.back().line, "the last row and column are sums; remove them");
  }
  return trace;
}

}  // namespace flows
