// Copies the subgraph of a few vertices into narrow rows, of one or two words. This is the one part
// of the search that gains much from instructions that not every processor has.
#pragma once

#include "bits.hpp"

namespace clique {

inline constexpr int most_narrow_words = 2;

struct SubgraphKernel {
  const char* name;
  int (*count)(std::span<const Word> set);
  /// Writes a row of `out_words` for each of `members`, which keep their order and must fit in such
  /// a row. Each of `rows` is as long as `members`.
  void (*copy)(const Word* rows, std::span<const Word> members, int out_words, Word* out);
};

extern const SubgraphKernel portable_subgraph_kernel;

/// The quickest on this processor. All give the same rows.
const SubgraphKernel& best_subgraph_kernel();

}  // namespace clique
