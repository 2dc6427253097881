#include "graph.hpp"

#include <numeric>

namespace place {

Graph graph_of(const flows::Traffic& traffic) {
  Graph doubled{std::vector<std::vector<Edge>>(traffic.nodes), std::vector(traffic.nodes, 1)};
  for (const flows::Flow& flow : traffic.flows) {
    doubled.edges[flow.from].push_back({flow.to, flow.bytes});
    doubled.edges[flow.to].push_back({flow.from, flow.bytes});
  }
  Labels own(traffic.nodes);
  std::iota(own.begin(), own.end(), 0);
  return contracted(doubled, own, traffic.nodes);
}

std::vector<std::vector<int>> members_of(const Labels& labels, int count) {
  std::vector<std::vector<int>> members(count);
  for (int vertex = 0; vertex < std::ssize(labels); ++vertex) {
    members[labels[vertex]].push_back(vertex);
  }
  return members;
}

Graph contracted(const Graph& graph, const Labels& labels, int count) {
  Graph result{std::vector<std::vector<Edge>>(count), std::vector(count, 0)};
  const auto members = members_of(labels, count);
  std::vector<int> place_of(count, -1);
  std::vector<Edge> edges;
  for (int label = 0; label < count; ++label) {
    for (const int vertex : members[label]) {
      result.weights[label] += graph.weights[vertex];
      for (const Edge& edge : graph.edges[vertex]) {
        const int to = labels[edge.to];
        if (to == label) continue;
        if (place_of[to] < 0) {
          place_of[to] = static_cast<int>(edges.size());
          edges.push_back({to, 0});
        }
        edges[place_of[to]].bytes += edge.bytes;
      }
    }
    for (const Edge& edge : edges) place_of[edge.to] = -1;
    result.edges[label] = edges;
    edges.clear();
  }
  return result;
}

Graph subgraph(const Graph& graph, const std::vector<int>& vertices) {
  std::vector<int> place_of(graph.size(), -1);
  for (int i = 0; i < std::ssize(vertices); ++i) place_of[vertices[i]] = i;
  Graph result;
  std::vector<Edge> edges;
  for (const int vertex : vertices) {
    edges.clear();
    for (const Edge& edge : graph.edges[vertex]) {
      if (place_of[edge.to] >= 0) edges.push_back({place_of[edge.to], edge.bytes});
    }
    result.edges.push_back(edges);
    result.weights.push_back(graph.weights[vertex]);
  }
  return result;
}

double cut_of(const Graph& graph, const Labels& labels) {
  double cut = 0;
  for (int vertex = 0; vertex < graph.size(); ++vertex) {
    for (const Edge& edge : graph.edges[vertex]) {
      if (edge.to > vertex && labels[edge.to] != labels[vertex]) cut += edge.bytes;
    }
  }
  return cut;
}

}  // namespace place
