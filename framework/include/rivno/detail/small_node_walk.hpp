// The hot loop of a commutative tree of small nodes, which may take a nanosecond each.
#pragma once

#include <rivno/detail/stack_children.hpp>
#include <rivno/detail/step_counter.hpp>
#include <rivno/detail/tree_traits.hpp>

namespace rivno::detail {

template <class T, class Node>
concept WalksSmallNodes =
    SmallNode<Node> && CommutativeTree<T, Node> && !GuidedTree<T, Node> && !VisitsBatches<T, Node>;

/// Visits nodes from the top of `stack`, which has some, until it is empty or `allowance` ends.
/// Merges their values into `total`, and returns how many they were.
///
/// A node's last child is visited next, and never touches the stack: to write it there and read it
/// back would cost more than the rest of its visit. All that changes is local, and the function is
/// not inlined, so that the loop has the registers to itself.
template <class T, class Node>
[[gnu::noinline]] std::int64_t walk_small_nodes(const TreeCalls<T, Node> calls,
                                                const Context& context, SmallNodeStack<Node>& stack,
                                                StepAllowance allowance,
                                                TreeResult<T, Node>& total) {
  const std::int64_t allowed = allowance.steps_left();
  TreeResult<T, Node> sum = std::move(total);
  Node* top = stack.end();
  Node node = *--top;
  for (;;) {
    StackChildren<Node> children(stack, top);
    calls.push_children(node, children, context);
    TreeResult<T, Node> value = calls.value(node);
    sum = calls.merge(std::move(sum), std::move(value));
    top = children.top();
    if (!children.empty()) {
      node = children.last();
    } else if (top != stack.begin()) [[likely]] {
      node = *--top;
    } else {
      allowance.step();
      break;
    }
    if (!allowance.step()) [[unlikely]] {
      top = stack.push_at(top, node);
      break;
    }
  }
  stack.set_end(top);
  total = std::move(sum);
  return allowed - allowance.steps_left();
}

}  // namespace rivno::detail
