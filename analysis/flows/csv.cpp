#include "csv.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace flows {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// The first candidate that most lines have outside quotes. The comma comes late, since it may also
/// be a decimal mark.
char separator_of(std::string_view text) {
  for (const char candidate : {'\t', ';', '|', ',', ' '}) {
    std::size_t lines = 0;
    std::size_t lines_with_it = 0;
    bool quoted = false;
    bool has_text = false;
    bool has_it = false;
    for (std::size_t i = 0; i <= text.size(); ++i) {
      const char letter = i < text.size() ? text[i] : '\n';
      if (letter == '"') quoted = !quoted;
      if (i == text.size() || (!quoted && (letter == '\n' || letter == '\r'))) {
        lines += has_text ? 1 : 0;
        lines_with_it += has_it ? 1 : 0;
        has_text = has_it = false;
      } else if (!quoted) {
        has_it = has_it || letter == candidate;
        has_text = has_text || has_it || letter != ' ';
      }
    }
    if (lines_with_it > 0 && 2 * lines_with_it >= lines) return candidate;
  }
  return ',';
}

class Splitter {
 public:
  Splitter(std::string_view text, const CsvTable& table)
      : rest_(text),
        table_(table),
        ends_{table.separator, '\r', '\n'},
        padding_(table.separator == '\t' ? " " : " \t") {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }

  Row next_row() {
    Row row{line_, {}};
    do {
      skip_padding();
      // Spaces may also line columns up, so several count as one.
      if (table_.separator == ' ' && at_line_end() && !row.cells.empty()) break;
      row.cells.push_back(rest_.starts_with('"') ? quoted_cell() : plain_cell());
    } while (take(table_.separator));
    take('\r');
    take('\n');
    ++line_;
    return row;
  }

 private:
  [[nodiscard]] bool at_line_end() const {
    return rest_.empty() || rest_.front() == '\r' || rest_.front() == '\n';
  }

  bool take(char letter) {
    const bool is_there = rest_.starts_with(letter);
    if (is_there) rest_.remove_prefix(1);
    return is_there;
  }

  void skip_padding() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(padding_), rest_.size()));
  }

  [[nodiscard]] std::string_view trimmed(std::string_view cell) const {
    cell.remove_prefix(std::min(cell.find_first_not_of(padding_), cell.size()));
    return cell.substr(0, cell.find_last_not_of(padding_) + 1);
  }

  std::string_view plain_cell() {
    const std::string_view cell = rest_.substr(0, rest_.find_first_of(ends_));
    rest_.remove_prefix(cell.size());
    return trimmed(cell);
  }

  /// Doubled quotes stay doubled, since only labels have them.
  std::string_view quoted_cell() {
    std::size_t end = rest_.find('"', 1);
    while (end != nowhere && rest_.substr(end).starts_with("\"\"")) end = rest_.find('"', end + 2);
    if (end == nowhere) throw table_.error(line_, "a quote is never closed");
    const std::string_view cell = rest_.substr(1, end - 1);
    line_ += static_cast<int>(std::ranges::count(cell, '\n'));
    rest_.remove_prefix(end + 1);
    if (!plain_cell().empty()) throw table_.error(line_, "text follows a closing quote");
    return trimmed(cell);
  }

  std::string_view rest_;
  const CsvTable& table_;
  std::string ends_;
  std::string_view padding_;
  int line_ = 1;
};

}  // namespace

cli::UsageError CsvTable::error(int line, std::string_view cause) const {
  return cli::UsageError{fmt::format("{}:{}: {}", path, line, cause)};
}

CsvTable parse_csv(std::string_view text, const std::string& path) {
  CsvTable table{path, ',', {}};
  if (text.find('\0') != nowhere) {
    throw table.error(1, "this is not ASCII or UTF-8 text; unpack it, or save it as UTF-8");
  }
  while (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  table.separator = separator_of(text);
  for (Splitter splitter(text, table); !splitter.is_done();) {
    Row row = splitter.next_row();
    if (row.cells.size() > 1 || !row.cells[0].empty()) table.rows.push_back(std::move(row));
  }
  // A label may begin with '#' too, but then its row is as wide as the rest.
  const std::size_t width = table.rows.empty() ? 0 : table.rows[table.rows.size() / 2].cells.size();
  std::erase_if(table.rows, [&](const Row& row) {
    return row.cells[0].starts_with('#') &&
           (row.cells.size() != width || width == 1 || table.separator == ' ');
  });
  return table;
}

}  // namespace flows
