// The `Children` that fill a stack of small nodes.
#pragma once

#include <rivno/detail/small_node_stack.hpp>
#include <rivno/tree.hpp>

namespace rivno::detail {

/// Holds the last child back, so that a walk can go on with it.
template <class Node>
class StackChildren : public Children<Node> {
 public:
  StackChildren(SmallNodeStack<Node>& stack, Node* top) : Children<Node>(stack, top) {}

  [[nodiscard]] bool empty() const { return !this->held_.has_last; }
  [[nodiscard]] const Node& last() const { return this->held_.last; }
  /// The stack's top, with all children but the last.
  [[nodiscard]] Node* top() const { return this->held_.top; }
};

}  // namespace rivno::detail
