#include "header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <initializer_list>

#include "words.hpp"

namespace matrix {
namespace {

std::string lowered(std::string_view word) {
  std::string text(word);
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

/// The position in `names` of the next word.
std::size_t take_keyword(const cli::TextFile& file, std::string_view& line,
                         std::initializer_list<std::string_view> names) {
  const std::string_view written = take_word(line);
  std::string word = lowered(written);
  if (word == "complex") throw file.error("complex matrices are not supported");
  // A real number is its own conjugate.
  if (word == "hermitian") word = "symmetric";
  if (word == "double") word = "real";
  const auto* const found = std::ranges::find(names, word);
  if (found != names.end()) return found - names.begin();
  throw file.error(fmt::format("expected {}, not {}", fmt::join(names.begin(), names.end(), " or "),
                               shown(written)));
}

Header read_banner(cli::TextFile& file) {
  std::string_view line;
  std::string_view written;
  while (written.empty()) {
    const auto next = file.next_line();
    if (!next) throw file.error("the file is empty");
    line = *next;
    written = take_word(line);
  }
  const std::string mark = lowered(written);
  // Some collections of graphs write one percent sign.
  if (mark != "%%matrixmarket" && mark != "%matrixmarket") {
    throw file.error("a Matrix Market file must start with %%MatrixMarket, not " + shown(written));
  }
  take_keyword(file, line, {"matrix"});
  const Header header{
      static_cast<Layout>(take_keyword(file, line, {"coordinate", "array"})),
      static_cast<Field>(take_keyword(file, line, {"real", "integer", "pattern"})),
      static_cast<Symmetry>(take_keyword(file, line, {"general", "symmetric", "skew-symmetric"}))};
  expect_line_end(file, line);
  if (header.field == Field::pattern &&
      (header.layout == Layout::array || header.symmetry == Symmetry::skew_symmetric)) {
    throw file.error("a pattern has no values, so it cannot be an array or skew-symmetric");
  }
  return header;
}

std::int64_t values_in_array(const Header& header) {
  if (header.symmetry == Symmetry::general) return header.rows * header.columns;
  return header.rows * (header.rows + (header.symmetry == Symmetry::symmetric ? 1 : -1)) / 2;
}

}  // namespace

Header read_header(cli::TextFile& file, const Limits& limits) {
  Header header = read_banner(file);
  auto line = next_data_line(file);
  if (!line) throw file.error("the file ends before the matrix's size");
  header.rows = take_whole_number(file, *line, "number of rows", {0, limits.most_side});
  header.columns = take_whole_number(file, *line, "number of columns", {0, limits.most_side});
  header.stored =
      header.layout == Layout::array
          ? values_in_array(header)
          : take_whole_number(file, *line, "number of entries", {0, limits.most_stored});
  expect_line_end(file, *line);
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    throw file.error(fmt::format("a matrix with a symmetry must be square, not {} x {}",
                                 header.rows, header.columns));
  }
  if (header.stored > limits.most_stored) {
    throw file.error(fmt::format("the array has {} entries, and the limit is {}", header.stored,
                                 limits.most_stored));
  }
  return header;
}

}  // namespace matrix
