#include "matrix_file.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "matrix/reader.hpp"
#include "matrix/words.hpp"

namespace det {
namespace {

std::int32_t side_of(const matrix::Reader& reader) {
  const matrix::Header& header = reader.header();
  if (header.rows != header.columns) {
    throw reader.error(
        fmt::format("the matrix must be square, not {} x {}", header.rows, header.columns));
  }
  return static_cast<std::int32_t>(header.rows);
}

/// Parses text such as -1.25e3 exactly, where a double would round. The reader has already checked
/// that it is all digits, or a number in a double's range.
std::optional<mpz_class> exact_integer(std::string_view text) {
  const std::size_t mark = std::min(text.find_first_of("eEdD"), text.size());
  std::string digits(text.substr(0, mark));
  std::int64_t places = 0;
  if (const std::size_t point = digits.find('.'); point != digits.npos) {
    places = static_cast<std::int64_t>(digits.erase(point, 1).size() - point);
  }
  mpz_class number(digits, 10);
  if (number == 0) return number;
  if (mark < text.size()) {
    const auto exponent =
        cli::parse_number<std::int64_t>(matrix::without_plus(text.substr(mark + 1)));
    if (!exponent || *exponent < -std::ssize(digits)) return std::nullopt;
    places -= *exponent;
  }
  mpz_class scale;
  mpz_ui_pow_ui(scale.get_mpz_t(), 10, std::abs(places));
  if (places <= 0) return number * scale;
  if (number % scale != 0) return std::nullopt;
  return number / scale;
}

}  // namespace

Matrix read_integers(const std::string& path) {
  matrix::Reader reader(path, {.most_side = most_side, .huge_integers = true});
  Matrix result(side_of(reader));
  std::map<std::pair<std::int32_t, std::int32_t>, mpz_class> long_sums;
  while (const auto entry = reader.next()) {
    auto sum = exact_integer(entry->text);
    if (!sum) throw reader.error("the entries must be integers, not " + cli::shown(entry->text));
    std::int32_t& word = result.word(entry->row, entry->column);
    *sum += word;
    word = sum->fits_sint_p() ? static_cast<std::int32_t>(sum->get_si()) : 0;
    if (*sum != word) long_sums[{entry->column, entry->row}] += *sum;
  }
  for (const auto& [place, sum] : long_sums) {
    const auto [column, row] = place;
    result.set(row, column, sum + std::exchange(result.word(row, column), 0));
  }
  return result;
}

Graph read_graph(const std::string& path) {
  matrix::Reader reader(path,
                        {.most_side = most_side, .huge_integers = true, .both_triangles = true});
  const std::int32_t last = side_of(reader) - 1;
  if (last < 0) throw reader.error("the graph has no vertices");
  Graph graph{Matrix(last)};
  std::vector<bool> joined(std::size_t(last + 1) * (last + 1));
  while (const auto entry = reader.next()) {
    const auto [low, high] = std::minmax(entry->row, entry->column);
    if (entry->value == 0 || low == high || joined[low * (last + 1) + high]) continue;
    joined[low * (last + 1) + high] = true;
    ++graph.edges;
    ++graph.minor.word(low, low);
    if (high == last) continue;
    ++graph.minor.word(high, high);
    graph.minor.word(low, high) = graph.minor.word(high, low) = -1;
  }
  return graph;
}

}  // namespace det
