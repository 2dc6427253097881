// Reads a user's tree: its result, its optional members and its flaws.
#pragma once

#include <rivno/detail/guard.hpp>
#include <rivno/detail/members.hpp>
#include <rivno/detail/travel.hpp>
#include <rivno/tree.hpp>
#include <span>

namespace rivno::detail {

template <class T, class Node>
concept Values = requires(const T& tree, const Node& node) {
  requires std::is_object_v<std::remove_cvref_t<decltype(tree.value(node))>>;
};

template <class T, class Node>
auto tree_result_type() {
  if constexpr (Values<T, Node>) {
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

template <class T, class Node>
constexpr Flaw tree_flaw() {
  using R = TreeResult<T, Node>;
  constexpr bool has_children = requires(const T& tree, const Node& node, Children<Node>& out) {
    { tree.children(node, out) } -> std::same_as<void>;
  };
  // Booleans and small integers would add as int, and then be cut back without a word.
  constexpr bool adds = requires(R left, R right) {
    { std::move(left) + std::move(right) } -> std::same_as<R>;
  };
  return first_flaw({unless(has_children, Flaw::children), unless(Values<T, Node>, Flaw::value),
                     subproblem_flaw<Node>(), result_flaw<R>(),
                     unless(Merges<T, R> || (adds && !NamesMerge<T>), Flaw::tree_merge),
                     switch_flaw<T>(),
                     unless(VisitsBatches<T, Node> || !NamesVisitBatch<T>, Flaw::visit_batch)});
}

template <class T, class Node>
using TreeReturned =
    std::conditional_t<tree_flaw<T, Node>() == Flaw::none, TreeResult<T, Node>, int>;

/// The user's tree, with each call guarded.
template <class T, class Node>
struct TreeCalls {
  using R = TreeResult<T, Node>;

  void children(const Node& node, std::vector<Node>& nodes) const {
    Children<Node> out(nodes);
    guarded("children", [&] { tree.children(node, out); });
  }
  [[nodiscard]] R visit_batch(const std::vector<Node>& batch, std::vector<Node>& nodes) const {
    Children<Node> out(nodes);
    return guarded("visit_batch",
                   [&] { return tree.visit_batch(std::span<const Node>(batch), out); });
  }
  [[nodiscard]] R value(const Node& node) const {
    return guarded("value", [&]() -> R { return tree.value(node); });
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
