// A tree search as work for the runtime. A node splits into its own value and its children.
#pragma once

#include <algorithm>
#include <rivno/detail/members.hpp>
#include <rivno/detail/travel.hpp>
#include <rivno/detail/typed_work.hpp>
#include <rivno/tree.hpp>
#include <typeinfo>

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
                     switch_flaw<T>()});
}

template <class T, class Node>
using TreeReturned =
    std::conditional_t<tree_flaw<T, Node>() == Flaw::none, TreeResult<T, Node>, int>;

/// The user's tree, with each call guarded.
template <class T, class Node>
struct TreeCalls {
  using R = TreeResult<T, Node>;
  static constexpr bool commutative = Commutative<T> || (std::integral<R> && !NamesMerge<T>);

  void children(const Node& node, std::vector<Node>& nodes) const {
    Children<Node> out(nodes);
    guarded("children", [&] { tree.children(node, out); });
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

template <class T, class Node>
class TreeLane final : public Lane {
  using R = TreeResult<T, Node>;

 public:
  explicit TreeLane(const T& tree) : calls_{tree} {}

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    for (const Piece& piece : batch) {
      results.push_back(Opaque::of(calls_.value(piece.value.as<Node>())));
    }
  }

  // This is the loop that a serial search would be. It keeps no split paths: only a reproducible
  // job needs them, and that does not come this way.
  void walk(Piece& piece, Pace& pace, Opaque& total, std::vector<Piece>& rest) override {
    std::vector<Node> stack = std::move(stack_);
    const auto visit = [&stack, calls = calls_] {
      const Node node = std::move(stack.back());
      stack.pop_back();
      [[maybe_unused]] const auto first_child = std::ssize(stack);
      calls.children(node, stack);
      if constexpr (!TreeCalls<T, Node>::commutative) {
        std::reverse(stack.begin() + first_child, stack.end());
      }
      return calls.value(node);
    };
    stack.push_back(std::move(piece.value.as<Node>()));
    std::optional<R> sum;
    if (total) sum = std::move(total.as<R>());

    do {
      R value = visit();
      sum = sum ? calls_.merge(std::move(*sum), std::move(value)) : std::move(value);
    } while (pace.step() && !stack.empty());
    total = Opaque::of(std::move(*sum));
    for (; !stack.empty(); stack.pop_back()) rest.push_back(piece_of(std::move(stack.back())));
    stack_ = std::move(stack);
  }

 private:
  TreeCalls<T, Node> calls_;
  /// Kept between walks for its capacity alone.
  std::vector<Node> stack_;
};

template <class T, class Node>
class TreeWork final : public TypedWork<Node, TreeResult<T, Node>> {
  using R = TreeResult<T, Node>;

 public:
  TreeWork(const T& tree, const Node& root) : calls_{tree}, root_(root) {
    this->type_name = typeid(tree).name();
    this->stamp(typeid(T));
    if constexpr (archive::GoesAsBytes<Node>) this->stamp_value(root);
    this->user_splits = true;
    this->mode = TreeCalls<T, Node>::commutative ? MergeMode::commutative : MergeMode::ordered;
    this->thread_safe = this->splits_on_any_thread = !SingleThreaded<T>;
  }

  Piece root() override { return piece_of(root_); }

  std::unique_ptr<Lane> open_cpu() override {
    return std::make_unique<TreeLane<T, Node>>(calls_.tree);
  }

 private:
  void divide(const Piece& piece, std::vector<Piece>& parts) const override {
    std::vector<Node> children;
    calls_.children(piece.value.as<Node>(), children);
    if (children.empty()) return;
    parts.push_back(piece_of(piece.value.as<Node>()));
    parts.back().leaf = true;
    for (auto&& child : children) parts.push_back(piece_of<Node>(std::move(child)));
  }

  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override {
    return this->merge_with([&](R&& a, R&& b) { return calls_.merge(std::move(a), std::move(b)); },
                            std::move(left), std::move(right));
  }

  TreeCalls<T, Node> calls_;
  const Node& root_;
};

}  // namespace rivno::detail
