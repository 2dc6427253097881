// A tree search as work for the runtime. A node splits into its own value and its children.
#pragma once

#include <algorithm>
#include <iterator>
#include <rivno/detail/node_group.hpp>
#include <rivno/detail/pairwise_merge.hpp>
#include <rivno/detail/small_node_walk.hpp>
#include <rivno/detail/task_traits.hpp>
#include <rivno/detail/tree_traits.hpp>
#include <rivno/detail/typed_work.hpp>
#include <typeinfo>

namespace rivno::detail {

template <class T, class Node>
class TreeExecutor final : public Executor {
  using R = TreeResult<T, Node>;
  using Stack =
      std::conditional_t<WalksSmallNodes<T, Node>, SmallNodeStack<Node>, std::vector<Node>>;

 public:
  explicit TreeExecutor(const T& tree, bool groups_nodes = false)
      : calls_{tree}, groups_nodes_(groups_nodes) {}

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    for (const Piece& piece : batch) {
      const Node& node = piece.value.as<Node>();
      results.push_back(Opaque::of(calls_.value(node, context())));
      note_if_stopped(calls_.tree, node, shared());
    }
  }

  // This is the loop that a serial search would be. It keeps no split paths: only a reproducible
  // job needs them, and that does not come this way.
  void walk(std::span<const Piece> pieces, StepCounter& counter, Opaque& total,
            std::vector<Piece>& rest) override {
    if (std::ranges::any_of(pieces, is_group<Node>, &Piece::value))
      return open_groups(pieces, rest);
    Stack stack = std::move(stack_);
    const TreeCalls<T, Node> calls = calls_;
    for (std::size_t i = pieces.size(); i-- > 0;) {
      stack.push_back(pieces[i].value.as<Node>());
    }

    std::int64_t steps = 1;
    R sum = visit(calls, stack, steps);
    if (total) sum = calls.merge(std::move(total.as<R>()), std::move(sum));
    [[maybe_unused]] PairwiseMerge<R> earlier;
    [[maybe_unused]] const auto merge = [this](R&& left, R&& right) {
      return calls_.merge(std::move(left), std::move(right));
    };
    while (counter.step(steps) && !stack.empty() &&
           !(GuidedTree<T, Node> && shared().is_stopped())) {
      if constexpr (VariesInSize<R>) {
        // A run of small nodes lasts only microseconds, so its own total stays small.
        if (!WalksSmallNodes<T, Node> || steps > 1) {
          earlier.add(std::move(sum), merge);
          steps = 1;
          sum = visit(calls, stack, steps);
          continue;
        }
      }
      if constexpr (WalksSmallNodes<T, Node>) {
        steps = walk_small_nodes(calls, context(), stack, counter.allowance(), sum);
      } else if constexpr (!VariesInSize<R>) {
        R value = visit(calls, stack, steps);
        sum = calls.merge(std::move(sum), std::move(value));
      }
    }
    if constexpr (VariesInSize<R>) sum = earlier.finish(std::move(sum), merge);
    total = Opaque::of(std::move(sum));
    if (groups_nodes_ && stack.size() > most_single_nodes) return group(std::move(stack), rest);
    for (; !stack.empty(); stack.pop_back()) {
      rest.push_back(ranked_piece(calls.tree, shared(), std::move(stack.back())));
    }
    stack_ = std::move(stack);
  }

 private:
  [[gnu::noinline]] void open_groups(std::span<const Piece> pieces, std::vector<Piece>& rest) {
    for (const Piece& piece : pieces) {
      if (is_group<Node>(piece.value)) {
        piece.value.as<NodeGroup<Node>>().divide(calls_.tree, shared(), rest);
      } else {
        rest.push_back(ranked_piece(calls_.tree, shared(), piece.value.as<Node>()));
      }
    }
  }

  [[gnu::noinline]] void group(Stack stack, std::vector<Piece>& rest) {
    std::vector<Node> nodes;
    nodes.reserve(stack.size());
    for (; !stack.empty(); stack.pop_back()) nodes.push_back(std::move(stack.back()));
    NodeGroup<Node>(std::move(nodes)).divide(calls_.tree, shared(), rest);
  }

  // Puts children in place of the top node, or of the top `steps` nodes where the tree takes them
  // in batches. Either way the walk is depth first, which bounds the stack.
  [[gnu::always_inline]] R visit(const TreeCalls<T, Node>& calls, Stack& stack,
                                 std::int64_t& steps) {
    if constexpr (VisitsBatches<T, Node>) {
      steps = static_cast<std::int64_t>(std::min(stack.size(), most_batch_nodes));
      batch_.assign(std::move_iterator(stack.end() - steps), std::move_iterator(stack.end()));
      stack.erase(stack.end() - steps, stack.end());
      return calls.visit_batch(batch_, stack);
    } else if constexpr (GuidedTree<T, Node>) {
      return visit_guided(calls, stack);
    } else {
      const Node node = std::move(stack.back());
      stack.pop_back();
      [[maybe_unused]] const auto first_child = std::ssize(stack);
      calls.children(node, stack, context());
      if constexpr (!CommutativeTree<T, Node>) {
        std::reverse(stack.begin() + first_child, stack.end());
      }
      return calls.value(node);
    }
  }

  // The value comes first, since it may improve the bound that the children are pruned by.
  R visit_guided(const TreeCalls<T, Node>& calls, Stack& stack) {
    const Node node = std::move(stack.back());
    stack.pop_back();
    R value = calls.value(node, context());
    const auto first_child = std::ssize(stack);
    calls.children(node, stack, context());
    note_if_stopped(calls.tree, node, shared());
    const std::ranges::subrange children(stack.begin() + first_child, stack.end());
    std::ranges::reverse(children);
    if constexpr (GivesPriority<const T, Node>) {
      const auto rank = [&](const Node& child) { return priority_of(calls.tree, child, shared()); };
      if (!std::ranges::is_sorted(children, {}, rank)) std::ranges::stable_sort(children, {}, rank);
    }
    return value;
  }

  TreeCalls<T, Node> calls_;
  bool groups_nodes_;
  /// Both are kept between walks for their capacity alone.
  Stack stack_;
  std::vector<Node> batch_;
};

template <class T, class Node>
class TreeWork final : public TypedWork<Node, TreeResult<T, Node>> {
  using R = TreeResult<T, Node>;
  using Form = GpuForm<T, SearchOf<Node>>;

 public:
  TreeWork(const T& tree, const Node& root)
      : TypedWork<Node, R>({.commutative = CommutativeTree<T, Node>,
                            .has_priorities = GivesPriority<const T, Node>,
                            .splits_on_any_thread = !SingleThreaded<T>,
                            .result_varies_in_size = VariesInSize<R>},
                           {.type_name = typeid(tree).name(),
                            .thread_safe = !SingleThreaded<T>,
                            .has_gpu_form = Form::exists,
                            .user_splits = true,
                            .heavy_result = is_heavy<R>,
                            .empty_result = std::is_empty_v<R>,
                            .walk_pieces = VisitsBatches<T, Node> ? most_batch_nodes : 1}),
        calls_{tree},
        root_(root) {
    this->stamp(typeid(T));
  }

  void prepare() override { this->prepare_for(calls_.tree, root_); }
  [[nodiscard]] Digest parameters() const override { return fingerprint_of(calls_.tree); }
  void add_task_data(DataDigester& to) const override { add_task(calls_.tree, to); }
  void add_root_data(DataDigester& to) const override { this->add_root(root_, to); }
  Piece root() override { return ranked_piece(calls_.tree, this->shared, root_); }

  std::unique_ptr<Executor> open_cpu() override {
    return std::make_unique<TreeExecutor<T, Node>>(calls_.tree, this->groups_nodes);
  }

  void save_piece(Writer& writer, const Opaque& piece) const override {
    const bool has_many = is_group<Node>(piece);
    if (this->groups_nodes) writer(has_many);
    has_many ? save_opaque<NodeGroup<Node>>(writer, piece) : save_opaque<Node>(writer, piece);
  }
  Opaque load_piece(Reader& reader) const override {
    bool has_many = false;
    if (this->groups_nodes) reader(has_many);
    return has_many ? load_opaque<NodeGroup<Node>>(reader) : load_opaque<Node>(reader);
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
    if (is_group<Node>(piece.value))
      return piece.value.as<NodeGroup<Node>>().divide(calls_.tree, this->shared, parts);
    std::vector<Node> children;
    const Node& node = piece.value.as<Node>();
    calls_.children(node, children, this->split_context());
    note_if_stopped(calls_.tree, node, this->shared);
    if (children.empty()) return;
    parts.push_back(ranked_piece(calls_.tree, this->shared, node));
    parts.back().leaf = true;
    if (this->groups_nodes && children.size() > most_single_nodes) {
      if constexpr (GivesPriority<const T, Node>) {
        std::ranges::stable_sort(children, std::greater{}, [&](const Node& child) {
          return priority_of(calls_.tree, child, this->shared);
        });
      }
      return NodeGroup<Node>(std::move(children)).divide(calls_.tree, this->shared, parts);
    }
    for (auto&& child : children) {
      parts.push_back(ranked_piece<T, Node>(calls_.tree, this->shared, std::move(child)));
    }
  }

  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override {
    return this->merge_with([&](R&& a, R&& b) { return calls_.merge(std::move(a), std::move(b)); },
                            std::move(left), std::move(right));
  }

  TreeCalls<T, Node> calls_;
  const Node& root_;
};

}  // namespace rivno::detail
