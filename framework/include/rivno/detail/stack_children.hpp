// The `Children` that fill a walk's stack.
#pragma once

#include <rivno/detail/small_node_stack.hpp>
#include <rivno/tree.hpp>
#include <type_traits>
#include <vector>

namespace rivno::detail {

template <class Node>
using NodeStack = std::conditional_t<SmallNode<Node>, SmallNodeStack<Node>, std::vector<Node>>;

template <class Node, class Stack = NodeStack<Node>>
class StackChildren : public Children<Node> {
 public:
  explicit StackChildren(Stack& stack) : Children<Node>(stack) {}

  /// The stack then has all of the children.
  void finish() {}
};

/// Holds the last child back, so that a walk can go on with it.
template <class Node>
class StackChildren<Node, SmallNodeStack<Node>> : public Children<Node> {
 public:
  explicit StackChildren(SmallNodeStack<Node>& stack) : Children<Node>(stack, stack.end()) {}
  /// For a caller that keeps the stack's top.
  StackChildren(SmallNodeStack<Node>& stack, Node* top) : Children<Node>(stack, top) {}

  [[nodiscard]] bool empty() const { return !this->held_.has_last; }
  [[nodiscard]] const Node& last() const { return this->held_.last; }
  /// The stack's top, with all children but the last.
  [[nodiscard]] Node* top() const { return this->held_.top; }

  [[gnu::always_inline]] void finish() {
    SmallNodeStack<Node>& stack = *this->held_.stack;
    stack.set_end(empty() ? top() : stack.push_at(top(), last()));
  }
};

}  // namespace rivno::detail
