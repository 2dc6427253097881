// The communication graph. A vertex is a rank or a group of ranks, and an edge has the bytes of
// both directions.
#pragma once

#include <vector>

#include "flows/traffic.hpp"

namespace place {

struct Edge {
  int to;
  double bytes;
};

struct Graph {
  [[nodiscard]] int size() const { return static_cast<int>(edges.size()); }

  /// Each edge is listed at both its ends.
  std::vector<std::vector<Edge>> edges;
  /// How many ranks each vertex stands for.
  std::vector<int> weights;
};

/// A number for each vertex, such as its host.
using Labels = std::vector<int>;

Graph graph_of(const flows::Traffic& traffic);

/// The vertices of each label, from 0 to `count`.
std::vector<std::vector<int>> members_of(const Labels& labels, int count);

/// Merges the vertices of each label into one.
Graph contracted(const Graph& graph, const Labels& labels, int count);

/// The subgraph of these vertices, in this order.
Graph subgraph(const Graph& graph, const std::vector<int>& vertices);

/// The bytes between vertices of different labels.
double cut_of(const Graph& graph, const Labels& labels);

}  // namespace place
