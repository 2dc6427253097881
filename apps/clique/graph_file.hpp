// Reads a graph in DIMACS text, binary DIMACS or Matrix Market. docs/programs.md has the rules.
#pragma once

#include <string>

#include "graph.hpp"

namespace clique {

struct GraphFile {
  Graph graph;
  /// Why the file may have been cut short, if there is a sign of that.
  std::string warning{};
};

/// The first line that is not blank decides the format, so the file may be a pipe. Every fault is a
/// `cli::UsageError` with the path and the line.
GraphFile read_graph(const std::string& path);

}  // namespace clique
