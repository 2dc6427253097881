// Reads a user's tree: its result, its optional members and its flaws.
#pragma once

#include <rivno/context.hpp>
#include <rivno/detail/guard.hpp>
#include <rivno/detail/members.hpp>
#include <rivno/detail/search_traits.hpp>
#include <rivno/detail/stack_children.hpp>
#include <rivno/detail/travel.hpp>
#include <rivno/tree.hpp>
#include <span>

namespace rivno::detail {

template <class T, class Node, class... Extras>
concept ValuesWith = requires(const T& tree, const Node& node, Extras&... extras) {
  requires std::is_object_v<std::remove_cvref_t<decltype(tree.value(node, extras...))>>;
};

template <class T, class Node>
concept Values = ValuesWith<T, Node> || ValuesWith<T, Node, Context>;

template <class T, class Node>
auto tree_result_type() {
  if constexpr (ValuesWith<T, Node, Context>) {
    using R = decltype(std::declval<const T&>().value(std::declval<const Node&>(),
                                                      std::declval<Context&>()));
    return std::type_identity<std::remove_cvref_t<R>>{};
  } else if constexpr (ValuesWith<T, Node>) {
    using R = decltype(std::declval<const T&>().value(std::declval<const Node&>()));
    return std::type_identity<std::remove_cvref_t<R>>{};
  } else {
    return std::type_identity<int>{};
  }
}

template <class T, class Node>
using TreeResult = typename decltype(tree_result_type<T, Node>())::type;

template <class T, class Node>
concept CommutativeTree = Commutative<T> || (std::integral<TreeResult<T, Node>> && !NamesMerge<T>);

template <class T, class Node>
concept VisitsBatches = CommutativeTree<T, Node> &&
                        requires(const T& tree, std::span<const Node> nodes, Children<Node>& out) {
                          { tree.visit_batch(nodes, out) } -> std::same_as<TreeResult<T, Node>>;
                        };

template <class T, class Node, class... Extras>
concept ListsChildrenWith =
    requires(const T& tree, const Node& node, Children<Node>& out, Extras&... extras) {
      { tree.children(node, out, extras...) } -> std::same_as<void>;
    };

template <class T, class Node>
concept ListsChildren = ListsChildrenWith<T, Node> || ListsChildrenWith<T, Node, const Context>;

/// It prunes, stops or ranks its nodes, so they are visited one at a time, on the CPU.
template <class T, class Node>
concept GuidedTree = ValuesWith<T, Node, Context> || ListsChildrenWith<T, Node, const Context> ||
                     GivesPriority<const T, Node>;

template <class T, class Node>
concept CountsChildren = requires(const T& tree, const Node& node, std::uint32_t index) {
  { tree.child_count(node) } -> std::integral;
  { tree.child(node, index) } -> std::same_as<Node>;
};

/// Stands for the subproblem of a search, in `GpuForm`.
template <class Node>
struct SearchOf;

template <class T, class Node>
constexpr Flaw tree_flaw() {
  using R = TreeResult<T, Node>;
  constexpr bool has_children =
      ListsChildren<T, Node> || (CountsChildren<T, Node> && !NamesChildren<T>);
  // Booleans and small integers would add as int, and then be cut back without a word.
  constexpr bool adds = requires(R left, R right) {
    { std::move(left) + std::move(right) } -> std::same_as<R>;
  };
  return first_flaw({unless(has_children, Flaw::children), unless(Values<T, Node>, Flaw::value),
                     subproblem_flaw<Node>(), result_flaw<R>(),
                     unless(Merges<T, R> || (adds && !NamesMerge<T>), Flaw::tree_merge),
                     switch_flaw<T>(), search_flaw<T, Node>(CommutativeTree<T, Node>),
                     unless((VisitsBatches<T, Node> && !GuidedTree<T, Node>) || !NamesVisitBatch<T>,
                            Flaw::visit_batch),
                     unless(CountsChildren<T, Node> || !NamesChildCount<T>, Flaw::child_count)});
}

template <class T, class Node>
using TreeReturned =
    std::conditional_t<tree_flaw<T, Node>() == Flaw::none, TreeResult<T, Node>, int>;

/// The user's tree, with each call guarded.
template <class T, class Node>
struct TreeCalls {
  using R = TreeResult<T, Node>;

  [[gnu::always_inline]] void children(const Node& node, std::vector<Node>& nodes,
                                       const Context& context) const {
    Children<Node> out(nodes);
    push_children(node, out, context);
  }
  [[gnu::always_inline]] void children(const Node& node, SmallNodeStack<Node>& stack,
                                       const Context& context) const {
    StackChildren<Node> out(stack, stack.end());
    push_children(node, out, context);
    stack.set_end(out.top());
    if (!out.empty()) stack.push_back(out.last());
  }
  [[gnu::always_inline]] void push_children(const Node& node, Children<Node>& out,
                                            [[maybe_unused]] const Context& context) const {
    if constexpr (ListsChildren<T, Node>) {
      // Not through `guarded`, which the compiler keeps as a call of its own for each node.
      try {
        if constexpr (ListsChildrenWith<T, Node, const Context>) {
          tree.children(node, out, context);
        } else {
          tree.children(node, out);
        }
      } catch (...) {
        blame("children");
      }
    } else {
      const std::uint32_t count = guarded("child_count", [&] { return tree.child_count(node); });
      for (std::uint32_t index = 0; index < count; ++index) out.push(child(node, index));
    }
  }
  [[nodiscard]] Node child(const Node& node, std::uint32_t index) const {
    return guarded("child", [&] { return tree.child(node, index); });
  }
  [[nodiscard]] R visit_batch(const std::vector<Node>& batch, std::vector<Node>& nodes) const {
    Children<Node> out(nodes);
    return guarded("visit_batch",
                   [&] { return tree.visit_batch(std::span<const Node>(batch), out); });
  }
  [[nodiscard]] R value(const Node& node) const {
    return guarded("value", [&]() -> R { return tree.value(node); });
  }
  [[nodiscard]] R value(const Node& node, [[maybe_unused]] Context& context) const {
    if constexpr (ValuesWith<T, Node, Context>) {
      return guarded("value", [&]() -> R { return tree.value(node, context); });
    } else {
      return value(node);
    }
  }
  [[nodiscard]] R merge(R left, R right) const {
    return guarded("merge", [&] {
      if constexpr (Merges<T, R>) {
        return tree.merge(std::move(left), std::move(right));
      } else {
        return std::move(left) + std::move(right);
      }
    });
  }

  const T& tree;
};

}  // namespace rivno::detail
