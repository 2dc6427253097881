#include "graph_file.hpp"

#include <fmt/format.h>

#include <optional>
#include <sstream>
#include <utility>

#include "matrix/reader.hpp"
#include "matrix/words.hpp"

namespace clique {
namespace {

using cli::shown;
using matrix::take_whole_number;
using matrix::take_word;

class DimacsReader {
 public:
  explicit DimacsReader(cli::TextFile& file) : file_(file) {}

  GraphFile read() && {
    while (const auto line = file_.next_line()) read_line(*line);
    if (!graph_) throw file_.error("the file ends with no line 'p edge VERTICES EDGES'");
    // Some files count each edge in both directions, and list it once.
    if (edge_lines_ >= claimed_edges_ || 2 * edge_lines_ == claimed_edges_) {
      return {std::move(*graph_)};
    }
    const std::string cause =
        fmt::format("warning: the file ends after {} of its {} edges", edge_lines_, claimed_edges_);
    return {std::move(*graph_), file_.error(cause).what()};
  }

  /// After the first line, which gives the length of a preamble of text. Then come the rows of the
  /// matrix up to the diagonal, each in whole bytes, with the first column in the highest bit.
  Graph read_binary(std::size_t preamble_bytes) && {
    std::istringstream preamble(file_.next_bytes(preamble_bytes));
    for (std::string line; std::getline(preamble, line);) {
      if (line.starts_with('p')) read_line(line);
    }
    if (!graph_) {
      throw file_.error(
          "a number alone starts a binary DIMACS file, but no line 'p edge VERTICES EDGES' "
          "follows");
    }
    for (int row = 0; row < graph_->vertices(); ++row) {
      const std::size_t row_bytes = row / 8 + 1;
      const std::string bits = file_.next_bytes(row_bytes);
      if (bits.size() < row_bytes) {
        throw file_.error(fmt::format("the binary DIMACS file ends after {} of its {} rows", row,
                                      graph_->vertices()));
      }
      for (int column = 0; column < row; ++column) {
        if ((bits[column / 8] & (0x80 >> column % 8)) != 0) graph_->join(row, column);
      }
    }
    if (!file_.next_bytes(1).empty()) {
      throw file_.error(
          "the binary DIMACS file goes on after its last row; it may have been copied as text");
    }
    return std::move(*graph_);
  }

 private:
  void read_line(std::string_view line) {
    const std::string_view kind = take_word(line);
    // The last three are the format's notes on how a graph was made.
    if (kind.empty() || kind[0] == 'c' || kind == "d" || kind == "v" || kind == "x") return;
    if (kind == "p") {
      read_problem(line);
    } else if (kind == "e") {
      const Vertex one = take_vertex(line);
      const Vertex other = take_vertex(line);
      graph_->join(one, other);
      ++edge_lines_;
      skip_weight(line);
    } else if (kind == "n") {
      take_vertex(line);
      skip_weight(line);
    } else {
      throw file_.error("a line of a DIMACS graph starts with c, p, e or n, not " + shown(kind));
    }
    matrix::expect_line_end(file_, line);
  }

  void read_problem(std::string_view& line) {
    if (graph_) throw file_.error("there is a second 'p' line");
    const std::string_view problem = take_word(line);
    if (problem != "edge" && problem != "edges" && problem != "col" && problem != "clq") {
      throw file_.error("expected 'edge' or 'col' after 'p', not " + shown(problem));
    }
    graph_.emplace(take_whole_number(file_, line, "number of vertices", {0, most_vertices}));
    claimed_edges_ = take_whole_number(file_, line, "number of edges", {0, INT64_MAX});
  }

  Vertex take_vertex(std::string_view& line) const {
    if (!graph_) throw file_.error("the line 'p edge VERTICES EDGES' must come before this one");
    return take_whole_number(file_, line, "vertex", {1, graph_->vertices()}) - 1;
  }

  static void skip_weight(std::string_view& line) {
    std::string_view rest = line;
    if (cli::parse_number<double>(matrix::without_plus(take_word(rest)))) line = rest;
  }

  cli::TextFile& file_;
  std::optional<Graph> graph_;
  std::int64_t claimed_edges_ = 0;
  std::int64_t edge_lines_ = 0;
};

Graph read_adjacency(cli::TextFile file) {
  matrix::Reader reader(std::move(file), {.most_side = most_vertices, .both_triangles = true});
  const matrix::Header& header = reader.header();
  if (header.rows != header.columns) {
    throw reader.error(
        fmt::format("a graph needs a square matrix, not {} x {}", header.rows, header.columns));
  }
  Graph graph(static_cast<int>(header.rows));
  while (const auto entry = reader.next()) {
    if (entry->value != 0) graph.join(entry->row, entry->column);
  }
  return graph;
}

}  // namespace

GraphFile read_graph(const std::string& path) {
  cli::TextFile file(path, matrix::most_line_bytes);
  while (auto line = file.next_line()) {
    const std::string_view first = take_word(*line);
    if (first.empty()) continue;
    const auto preamble_bytes = cli::parse_number<std::size_t>(first);
    if (preamble_bytes && *preamble_bytes <= matrix::most_line_bytes && take_word(*line).empty()) {
      return {DimacsReader(file).read_binary(*preamble_bytes)};
    }
    const bool is_matrix = first[0] == '%';
    file.put_back();
    return is_matrix ? GraphFile{read_adjacency(std::move(file))} : DimacsReader(file).read();
  }
  throw file.error("the file is empty");
}

}  // namespace clique
