// The search as a tree for Rivno. A node's children are what one step leaves of it, and a leaf that
// reports what the step found.
#pragma once

#include <algorithm>
#include <rivno/rivno.hpp>
#include <tuple>

#include "search.hpp"

namespace clique {

struct SearchResult {
  Clique best;
  std::uint64_t nodes = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(best, nodes);
  }
};

/// A subtree, or a leaf that reports a step's result. A report has no candidates, and its clique is
/// the one that the step found.
struct Node : Subtree {
  std::uint64_t nodes = 0;

  [[nodiscard]] bool is_report() const { return candidates.empty(); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(static_cast<Subtree&>(*this), nodes);
  }
};

struct Tree {
  static constexpr bool commutative = true;
  /// About 0.1 ms, which is how long a thief may have to wait.
  static constexpr std::int64_t budget = 20'000;

  const Graph& graph;
  int first_bound;

  [[nodiscard]] rivno::Bound bound() const {
    return {static_cast<double>(first_bound), rivno::Goal::maximum};
  }
  [[nodiscard]] auto fingerprint() const { return std::tuple(graph.rows(), first_bound); }
  [[nodiscard]] double priority(const Node& node) const { return node.ceiling; }

  void children(const Node& node, rivno::Children<Node>& out, const rivno::Context& context) const {
    if (node.is_report()) return;
    Step step = search(graph, node, static_cast<int>(context.bound()), budget);
    // With its parent's ceiling the report goes first, so a better bound spreads at once.
    out.push({{.clique = std::move(step.best), .ceiling = node.ceiling}, step.nodes});
    for (Subtree& rest : step.rest) out.push({std::move(rest)});
  }

  SearchResult value(const Node& node, rivno::Context& context) const {
    if (!node.is_report()) return {};
    if (!node.clique.empty()) context.improve(node.clique.size());
    return {node.clique, node.nodes};
  }

  static SearchResult merge(SearchResult left, SearchResult right) {
    return {std::move(right.best.size() > left.best.size() ? right.best : left.best),
            left.nodes + right.nodes};
  }
};

}  // namespace clique
