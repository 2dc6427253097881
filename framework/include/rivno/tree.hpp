// What the tree search of `Runtime::search` hands to its user.
#pragma once

#include <cstddef>
#include <rivno/detail/small_node_stack.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace rivno {

namespace detail {
template <class Node>
class StackChildren;
}

/// The most nodes that a tree's `visit_batch` is given at once.
inline constexpr std::size_t most_batch_nodes = 32;

/// Takes a node's children, from left to right.
template <class Node>
class Children {
 public:
  explicit Children(std::vector<Node>& nodes) : nodes_(&nodes) {}
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;

  [[gnu::always_inline]] void push(Node child) {
    if constexpr (!detail::SmallNode<Node>) {
      nodes_->push_back(std::move(child));
    } else if (nodes_ != nullptr) {
      append(*nodes_, child);
    } else {
      if (held_.has_last) held_.top = held_.stack->push_at(held_.top, held_.last);
      held_.last = child;
      held_.has_last = true;
    }
  }

 private:
  template <class>
  friend class detail::StackChildren;

  // Where the tree's `children` is inlined into a walk, these are all registers.
  struct Held {
    detail::SmallNodeStack<Node>* stack = nullptr;
    Node* top = nullptr;
    Node last = Node();
    bool has_last = false;
  };
  struct Nothing {};

  Children(detail::SmallNodeStack<Node>& stack, Node* top) : held_{&stack, top} {}

  // A `push_back` whose growth stays out of line. GCC would otherwise put all of that into the
  // tree's `children`, which is then too large to be inlined into a walk.
  [[gnu::flatten]] static void append(std::vector<Node>& nodes, const Node& child) {
    if (nodes.end() != nodes.begin() + static_cast<std::ptrdiff_t>(nodes.capacity())) {
      nodes.push_back(child);
    } else {
      // A copy, so that only this branch needs the child in memory.
      append_to_full(nodes, Node(child));
    }
  }
  [[gnu::noinline]] static void append_to_full(std::vector<Node>& nodes, const Node& child) {
    nodes.push_back(child);
  }

  std::vector<Node>* nodes_ = nullptr;
  std::conditional_t<detail::SmallNode<Node>, Held, Nothing> held_;
};

}  // namespace rivno
