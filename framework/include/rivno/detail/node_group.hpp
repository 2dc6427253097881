// Many neighbouring nodes of a tree as one piece. A piece takes over 100 bytes, which a node with
// millions of children must not spend on each of them.
#pragma once

#include <algorithm>
#include <memory>
#include <rivno/detail/typed_work.hpp>
#include <vector>

namespace rivno::detail {

/// Up to this many nodes are a piece each.
inline constexpr std::size_t most_single_nodes = 4096;

/// A part of a list of nodes from left to right, which the group's own parts share.
template <class Node>
class NodeGroup {
 public:
  NodeGroup() = default;
  explicit NodeGroup(std::vector<Node> nodes)
      : end_(nodes.size()), nodes_(std::make_shared<const std::vector<Node>>(std::move(nodes))) {}

  /// Appends smaller groups, or the nodes themselves if they are few.
  template <class T>
  void divide(const T& tree, const AtomicSharedState& shared, std::vector<Piece>& parts) const {
    const std::size_t size = end_ - begin_;
    if (size <= most_single_nodes) {
      for (std::size_t i = begin_; i < end_; ++i)
        parts.push_back(ranked_piece<T, Node>(tree, shared, (*nodes_)[i]));
      return;
    }
    constexpr std::size_t groups = 64;
    for (std::size_t index = 0; index < groups; ++index) {
      NodeGroup part = *this;
      part.begin_ = begin_ + size * index / groups;
      part.end_ = begin_ + size * (index + 1) / groups;
      const double priority = part.best_priority(tree, shared);
      parts.push_back(piece_of(std::move(part)));
      parts.back().priority = priority;
    }
  }

  template <class Archive>
  void save(Archive& archive) const {
    archive(end_ - begin_);
    for (std::size_t i = begin_; i < end_; ++i) archive((*nodes_)[i]);
  }
  template <class Archive>
  void load(Archive& archive) {
    std::size_t size = 0;
    archive(size);
    std::vector<Node> nodes;
    nodes.reserve(size);
    while (nodes.size() < size) {
      Node node = Node();
      archive(node);
      nodes.push_back(std::move(node));
    }
    *this = NodeGroup(std::move(nodes));
  }

 private:
  template <class T>
  [[nodiscard]] double best_priority(const T& tree, const AtomicSharedState& shared) const {
    double best = no_score;
    for (std::size_t i = begin_; GivesPriority<const T, Node> && i < end_; ++i)
      best = std::max(best, priority_of<T, Node>(tree, (*nodes_)[i], shared));
    return best;
  }

  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::shared_ptr<const std::vector<Node>> nodes_;
};

template <class Node>
bool is_group(const Opaque& piece) {
  return piece.holds<NodeGroup<Node>>();
}

}  // namespace rivno::detail
