// A tree search as work for the runtime. A node splits into its own value and its children.
#pragma once

#include <algorithm>
#include <iterator>
#include <rivno/detail/task_traits.hpp>
#include <rivno/detail/tree_traits.hpp>
#include <rivno/detail/typed_work.hpp>
#include <typeinfo>

namespace rivno::detail {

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
  void walk(std::span<Piece> pieces, Pace& pace, Opaque& total, std::vector<Piece>& rest) override {
    std::vector<Node> stack = std::move(stack_);
    const TreeCalls<T, Node> calls = calls_;
    for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
      stack.push_back(std::move(piece->value.as<Node>()));
    }

    std::int64_t steps = 1;
    R sum = visit(calls, stack, steps);
    if (total) sum = calls.merge(std::move(total.as<R>()), std::move(sum));
    while (pace.step(steps) && !stack.empty()) {
      R value = visit(calls, stack, steps);
      sum = calls.merge(std::move(sum), std::move(value));
    }
    total = Opaque::of(std::move(sum));
    for (; !stack.empty(); stack.pop_back()) rest.push_back(piece_of(std::move(stack.back())));
    stack_ = std::move(stack);
  }

 private:
  // Puts children in place of the top node, or of the top `steps` nodes where the tree takes them
  // in batches. Either way the walk is depth first, which bounds the stack.
  [[gnu::always_inline]] R visit(const TreeCalls<T, Node>& calls, std::vector<Node>& stack,
                                 std::int64_t& steps) {
    if constexpr (VisitsBatches<T, Node>) {
      steps = static_cast<std::int64_t>(std::min(stack.size(), most_batch_nodes));
      batch_.assign(std::move_iterator(stack.end() - steps), std::move_iterator(stack.end()));
      stack.erase(stack.end() - steps, stack.end());
      return calls.visit_batch(batch_, stack);
    } else {
      const Node node = std::move(stack.back());
      stack.pop_back();
      [[maybe_unused]] const auto first_child = std::ssize(stack);
      calls.children(node, stack);
      if constexpr (!CommutativeTree<T, Node>) {
        std::reverse(stack.begin() + first_child, stack.end());
      }
      return calls.value(node);
    }
  }

  TreeCalls<T, Node> calls_;
  /// Both are kept between walks for their capacity alone.
  std::vector<Node> stack_;
  std::vector<Node> batch_;
};

template <class T, class Node>
class TreeWork final : public TypedWork<Node, TreeResult<T, Node>> {
  using R = TreeResult<T, Node>;
  using Form = GpuForm<T, SearchOf<Node>>;

 public:
  TreeWork(const T& tree, const Node& root) : calls_{tree}, root_(root) {
    this->type_name = typeid(tree).name();
    this->stamp(typeid(T));
    if constexpr (archive::GoesAsBytes<Node>) this->stamp_value(root);
    this->user_splits = true;
    this->mode = CommutativeTree<T, Node> ? MergeMode::commutative : MergeMode::ordered;
    this->thread_safe = this->splits_on_any_thread = !SingleThreaded<T>;
    this->walk_pieces = VisitsBatches<T, Node> ? most_batch_nodes : 1;
    this->has_gpu_form = Form::exists;
  }

  Piece root() override { return piece_of(root_); }

  std::unique_ptr<Lane> open_cpu() override {
    return std::make_unique<TreeLane<T, Node>>(calls_.tree);
  }

  [[nodiscard]] GpuList list_gpus() const override {
    if constexpr (Form::exists) {
      return Form::list(calls_.tree);
    } else {
      return Work::list_gpus();
    }
  }

  GpuOffer open_gpu(int number, Opaque& cache) override {
    if constexpr (Form::exists) {
      return Form::open(calls_.tree, *this, number, cache);
    } else {
      return Work::open_gpu(number, cache);
    }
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
