// Unbalanced Tree Search: a node's children and its value, which is all that Rivno needs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <rivno/gpu/table.hpp>
#include <rivno/tree.hpp>
#include <stdexcept>

#include "uts/branching.hpp"
#include "uts/sha1.hpp"

namespace uts {

struct Node {
  Digest state{};
  std::uint32_t depth = 0;
  std::uint32_t children = 0;
};

struct Counts {
  std::uint64_t nodes = 0;
  std::uint64_t leaves = 0;
  std::uint64_t depth = 0;

  friend bool operator==(const Counts&, const Counts&) = default;
};

class Tree {
 public:
  static constexpr bool commutative = true;

  explicit Tree(const Parameters& parameters)
      : branching_(parameters),
        seed_(static_cast<std::uint32_t>(parameters.r)),
        depth_limit_(4'000'000 / std::max<std::int64_t>(parameters.m, 1)) {}

  [[nodiscard]] Node root() const { return make(sha1<5>({0, 0, 0, 0, seed_}), 0); }

  // Most nodes are leaves, for which a call would be all the cost.
  [[gnu::always_inline]] void children(const Node& node, rivno::Children<Node>& out) const {
    check_depth(node.depth);
    for (std::uint32_t i = 0; i < node.children; ++i) out.push(child(node, i));
  }

  /// A GPU cannot throw, so it cuts an endless tree short, for `check_depth` to notice afterwards.
  [[nodiscard]] RIVNO_HOST_DEVICE std::uint32_t child_count(const Node& node) const {
    return node.depth > depth_limit_ ? 0 : node.children;
  }

  [[nodiscard]] RIVNO_HOST_DEVICE Node child(const Node& node, std::uint32_t index) const {
    const Digest& s = node.state;
    return make(sha1<6>({s[0], s[1], s[2], s[3], s[4], index}), node.depth + 1);
  }

  [[nodiscard]] RIVNO_HOST_DEVICE static Counts value(const Node& node) {
    return {1, node.children == 0 ? 1U : 0U, node.depth};
  }

  [[nodiscard]] RIVNO_HOST_DEVICE static Counts merge(Counts left, Counts right) {
    return {left.nodes + right.nodes, left.leaves + right.leaves,
            std::max(left.depth, right.depth)};
  }

  // A binomial tree can be infinite, and would fill the memory.
  void check_depth(std::int64_t depth) const {
    if (depth > depth_limit_) throw std::length_error("the tree seems endless; lower q or m");
  }

 protected:
  [[nodiscard]] RIVNO_HOST_DEVICE Node make(const Digest& state, std::uint32_t depth) const {
    return {state, depth, branching_.children(depth, state[4] & 0x7fffffff)};
  }

  BasicBranching<rivno::gpu::Table<std::uint32_t>> branching_;
  std::uint32_t seed_;
  std::int64_t depth_limit_;
};

}  // namespace uts
