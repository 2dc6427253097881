// Connected graphs of awkward shapes, over shuffled ranks.
#pragma once

#include <numeric>
#include <utility>

#include "balancer/policy/victims.hpp"

namespace rivno::detail {

inline constexpr std::uint64_t kinds_of_links = 5;

/// By the seed: a path, a star, a tree, two cliques with one link between them, or a sparse tangle.
inline Links model_links(int ranks, std::uint64_t seed) {
  Random random(seed);
  std::vector<int> names(ranks);
  std::iota(names.begin(), names.end(), 0);
  for (int i = 1; i < ranks; ++i) std::swap(names[i], names[random.below(i + 1)]);
  Links links(ranks);
  const auto link = [&](int a, int b) {
    links[names[a]].push_back(names[b]);
    links[names[b]].push_back(names[a]);
  };
  const std::uint64_t kind = seed % kinds_of_links;
  for (int i = 1; i < ranks; ++i) {
    link(i, kind == 1 ? 0 : kind == 2 ? random.below(i) : i - 1);
    if (kind == 4 && i > 1) link(i, random.below(i - 1));
    for (int j = i < ranks / 2 ? 0 : ranks / 2; kind == 3 && j < i - 1; ++j) link(i, j);
  }
  return links;
}

}  // namespace rivno::detail
