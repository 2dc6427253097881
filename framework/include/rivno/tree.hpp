// What the tree search of `Runtime::search` hands to its user.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace rivno {

/// The most nodes that a tree's `visit_batch` is given at once.
inline constexpr std::size_t most_batch_nodes = 32;

/// Takes a node's children, from left to right.
template <class Node>
class Children {
 public:
  explicit Children(std::vector<Node>& nodes) : nodes_(nodes) {}
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;

  void push(Node child) { nodes_.push_back(std::move(child)); }

 private:
  std::vector<Node>& nodes_;
};

}  // namespace rivno
