// Branch and bound for a maximum clique, in steps of limited work. It knows nothing of Rivno.
//
// A node colours its candidates greedily. A clique has one vertex of a colour at most, so the node
// branches on its candidates from the last coloured, until the colours left cannot beat the bound.
// That is Tomita and Seki's search, on bitsets as San Segundo and others do it.
//
// No rule tells a small subtree from a large one in advance. So a step just searches, and when its
// budget is spent it hands back what is left of each level. Taking away the last vertices to be
// coloured changes no other's colour, so a later step takes up exactly the same tree.
#pragma once

#include <cstdint>
#include <vector>

#include "graph.hpp"
#include "subgraph.hpp"

namespace clique {

/// A node of the search, or some of its branches.
struct Subtree {
  Clique clique{};
  /// Each is joined to all of `clique`.
  std::vector<Word> candidates{};
  /// How many of the candidates to branch on, counting back from the last one coloured.
  int branches = 0;
  /// No clique in it is larger.
  int ceiling = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(clique, candidates, branches, ceiling);
  }
};

Subtree whole_tree(const Graph& graph);

struct Step {
  /// Empty unless one beat the bound.
  Clique best;
  /// How many branches were taken.
  std::uint64_t nodes = 0;
  std::vector<Subtree> rest;
};

inline constexpr std::int64_t no_budget = INT64_MAX / 16;

/// Looks for cliques of more than `bound` vertices. A unit of `budget` is about the work of
/// colouring one vertex. A step always makes progress, and may take a few times its budget.
Step search(const Graph& graph, const Subtree& subtree, int bound, std::int64_t budget = no_budget,
            const SubgraphKernel& kernel = best_subgraph_kernel());

}  // namespace clique
