#include "matrix_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <functional>
#include <set>

#include "numerals.hpp"
#include "text_file.hpp"

namespace flows {
namespace {

using Cells = std::vector<std::string_view>;

bool is_text(std::string_view cell) { return !cell.empty() && !is_numeral(cell); }

/// Such as "rank 0", and not a damaged number.
bool is_label(std::string_view cell) {
  return is_text(cell) && std::ranges::any_of(cell, [](unsigned char letter) {
           return std::isalpha(letter) != 0 || letter >= 0x80 || letter == '#';
         });
}

bool is_empty(const Row& row) { return std::ranges::all_of(row.cells, &std::string_view::empty); }

/// Whether the cells are consecutive numbers that start from 0 or from 1.
bool counts_up(const Cells& cells) {
  if (cells.empty() || (cells[0] != "0" && cells[0] != "1")) return false;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i + (cells[0] == "1" ? 1 : 0))) return false;
  }
  return true;
}

Cells column_of(const CsvTable& table, std::size_t first_row) {
  Cells cells;
  for (std::size_t i = first_row; i < table.rows.size(); ++i) {
    cells.push_back(table.rows[i].cells[0]);
  }
  return cells;
}

/// Drops title lines, which have text in their first cell only, and the empty rows below them. A
/// labelled first row with no numbers looks the same, but no header follows it.
void drop_titles(CsvTable& table) {
  std::vector<Row>& rows = table.rows;
  const auto is_title = [](const Row& row) {
    return is_label(row.cells[0]) && std::all_of(row.cells.begin() + 1, row.cells.end(),
                                                 std::mem_fn(&std::string_view::empty));
  };
  const auto body = std::ranges::find_if_not(
      rows, [&](const Row& row) { return is_title(row) || is_empty(row); });
  if (body == rows.end()) return;
  const bool has_header = body->cells.size() > 1 && is_label(body->cells[1]);
  const std::ptrdiff_t width = std::ssize(body->cells);
  const std::ptrdiff_t height = width - (is_label(body->cells[0]) ? 1 : 0);
  auto end = has_header ? body : rows.begin();
  if (is_title(rows[0])) {
    while (end != body && (std::ssize(end->cells) != width || rows.end() - end > height)) ++end;
  }
  rows.erase(rows.begin(), end);
}

void check_widths(CsvTable& table) {
  std::vector<Row>& rows = table.rows;
  // Some programs write no cell for the corner.
  if (rows.size() > 1 && rows[0].cells.size() + 1 == rows[1].cells.size() &&
      std::ranges::all_of(rows[0].cells, is_label)) {
    rows[0].cells.insert(rows[0].cells.begin(), "");
  }
  for (const Row& row : rows) {
    if (row.cells.size() == rows[0].cells.size()) continue;
    throw table.error(row.line, fmt::format("this row has {} cells, and line {} has {}",
                                            row.cells.size(), rows[0].line, rows[0].cells.size()));
  }
}

/// Drops empty rows and columns at the end, as long as a square remains.
void drop_margins(CsvTable& table, Headers headers) {
  std::vector<Row>& rows = table.rows;
  const auto surplus_rows = [&] {
    return std::ssize(rows) - headers.row - (std::ssize(rows[0].cells) - headers.column);
  };
  const auto is_last_empty = [](const Row& row) { return row.cells.back().empty(); };
  // Where there are labels, every rank has one.
  while (rows.size() > 1 && is_empty(rows.back()) && (headers.column || surplus_rows() > 0)) {
    rows.pop_back();
  }
  while (rows[0].cells.size() > 1 && std::ranges::all_of(rows, is_last_empty) &&
         (headers.row || surplus_rows() < 0)) {
    for (Row& row : rows) row.cells.pop_back();
  }
  while (rows.size() > 1 && is_empty(rows.back()) && surplus_rows() > 0) rows.pop_back();
}

/// The cells as sorted ranks. Empty unless they are distinct whole numbers that are small enough.
std::vector<double> as_ranks(const Cells& cells) {
  std::set<double> ranks;
  for (const std::string_view cell : cells) {
    const double value = value_of(cell, '.').value_or(-1);
    const bool fits =
        value >= 0 && value == std::floor(value) && value < 2.0 * double(cells.size());
    if (!fits || !ranks.insert(value).second) return {};
  }
  return {ranks.begin(), ranks.end()};
}

/// Under an empty corner, numbers along both edges may be labels, or the flows of the first rank.
bool has_numbers_as_labels(const CsvTable& table, const Cells& across, const Cells& down) {
  if (across.size() != down.size() || across.empty()) return false;
  const bool both_count = counts_up(across) && counts_up(down);
  if (both_count && (across[0] == "0" || down[0] == "0")) return true;
  const std::vector<double> ranks = as_ranks(across);
  const bool look_like_ranks = ranks.size() > 1 && ranks == as_ranks(down);
  if (look_like_ranks && ranks.back() + 1 == double(ranks.size())) return true;
  // A matrix that has zeros on its diagonal would have one in the corner too.
  const bool mirror = across == down && std::ranges::none_of(across, &std::string_view::empty);
  for (std::size_t i = 1; mirror && i <= across.size(); ++i) {
    if (value_of(table.rows[i].cells[i], '.') == 0) return true;
  }
  if (!look_like_ranks && !(mirror && both_count)) return false;
  throw table.error(table.rows[0].line,
                    "the first row and column may be labels or traffic; write "
                    "'rank' in the corner for labels, or 0 for traffic");
}

Headers headers_of(const CsvTable& table) {
  const auto without_margin = [](Cells cells) {
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return cells;
  };
  const Cells& top = table.rows[0].cells;
  const Cells across = without_margin({top.begin() + 1, top.end()});
  const Cells down = without_margin(column_of(table, 1));
  const auto are_labels = [](const Cells& cells) {
    return 2 * std::ranges::count_if(cells, is_label) > std::ssize(cells);
  };
  const bool has_corner = top[0].empty() || is_label(top[0]);
  const Headers headers{has_corner && are_labels(across), has_corner && are_labels(down)};
  const bool is_square = across.size() == down.size();
  if (headers.row || headers.column) {
    // The other edge may still be numbers of ranks.
    const bool has_both = top[0].empty() || (is_square && counts_up(headers.row ? down : across));
    return has_both ? Headers{true, true} : headers;
  }
  if (is_label(top[0]) && is_square && across.size() > 1 && (across == down || counts_up(across))) {
    return {true, true};
  }
  if (top[0].empty() && has_numbers_as_labels(table, across, down)) return {true, true};
  const Headers one_edge{table.rows.size() == top.size() + 1 && counts_up(top),
                         table.rows.size() + 1 == top.size() && counts_up(column_of(table, 0))};
  // A matrix that has lost a row or a column may count up by chance, but hardly with this diagonal.
  const std::size_t ranks = std::min(table.rows.size(), top.size());
  for (std::size_t i = 0; i < ranks; ++i) {
    const std::string_view cell = table.rows[i + one_edge.row].cells[i + one_edge.column];
    if (ranks < 3 || !(cell.empty() || value_of(cell, '.') == 0)) return {false, false};
  }
  return one_edge;
}

/// A row's or column's position decides its rank, so this refuses labels that imply another order.
void check_labels(const CsvTable& table, Headers headers) {
  const Cells& top = table.rows[0].cells;
  const Cells across = headers.row ? Cells(top.begin() + headers.column, top.end()) : Cells();
  const Cells down = headers.column ? column_of(table, headers.row) : Cells();
  const auto refusal = [&](const std::string& cause) {
    return table.error(table.rows[0].line, cause);
  };
  for (const Cells& labels : {across, down}) {
    if (labels.empty()) continue;
    std::string last(labels.back());
    for (char& letter : last) letter = static_cast<char>(std::tolower(letter & 0xff));
    if (last.find("total") != std::string::npos || last == "sum") {
      throw refusal(fmt::format("{} is a sum and no rank; remove it", cli::shown(labels.back())));
    }
    const auto value = [](std::string_view label) { return value_of(label, '.'); };
    if (std::ranges::all_of(labels, [&](auto label) { return value(label).has_value(); }) &&
        !std::ranges::is_sorted(labels, {}, value)) {
      throw refusal("the ranks are out of order; sort the rows and the columns");
    }
  }
  const std::set of_rows(down.begin(), down.end());
  for (std::size_t i = 0; i < std::min(across.size(), down.size()); ++i) {
    if (across[i] == down[i] || !of_rows.contains(across[i])) continue;
    throw refusal(fmt::format(
        "the rows and the columns are labelled in different orders: column {} stands where row {} "
        "does; give every rank a row and a column",
        cli::shown(across[i]), cli::shown(down[i])));
  }
}

}  // namespace

Headers trim_to_matrix(CsvTable& table) {
  drop_titles(table);
  check_widths(table);
  const Headers headers = headers_of(table);
  drop_margins(table, headers);
  check_labels(table, headers);
  return headers;
}

}  // namespace flows
