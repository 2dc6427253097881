// Every way in which a user's type can miss a requirement, each with its one sentence.
#pragma once

#include <cstdint>

namespace rivno::detail {

enum class Flaw : std::uint8_t {
  none,
  subproblem_basics,
  subproblem_pointer,
  subproblem_stuck,
  result_basics,
  result_pointer,
  result_stuck,
  eigen,
  eigen_expression,
  compute,
  merge,
  split_missing,
  split,
  own_split,
  size,
  own_size,
  commutative,
  thread_safe,
  workspace,
  function_workspace,
  accumulate,
  tally_order,
  launch,
  needs,
  bound,
  priority,
  fingerprint,
  children,
  value,
  tree_merge,
  visit_batch,
  child_count,
  cell_function,
  cell_output,
  field_range,
  field_const,
  field_layout,
  field_stride,
  field_function,
  row_function,
  row_sink,
  transform_inputs,
  transform_function,
};

/// True for no flaw; otherwise compilation stops with the flaw's sentence.
template <Flaw F>
constexpr bool explain() {
  // clang-format off
  static_assert(F != Flaw::subproblem_basics, "rivno: a subproblem, node or cell must be default-constructible and copyable.");
  static_assert(F != Flaw::subproblem_pointer, "rivno: a subproblem, node or cell cannot hold a pointer or a view, since it travels between ranks.");
  static_assert(F != Flaw::subproblem_stuck, "rivno: a subproblem, node or cell must be trivially copyable or have a cereal serialize function.");
  static_assert(F != Flaw::result_basics, "rivno: a result must be default-constructible and movable.");
  static_assert(F != Flaw::result_pointer, "rivno: a result cannot hold a pointer or a view, since it travels between ranks.");
  static_assert(F != Flaw::result_stuck, "rivno: a result must be trivially copyable or have a cereal serialize function.");
  static_assert(F != Flaw::eigen, "rivno: an Eigen vector or matrix can travel between ranks only if you include <rivno/eigen.hpp>.");
  static_assert(F != Flaw::eigen_expression, "rivno: a result cannot be one of Eigen's expressions, blocks or maps; write `(a + b).eval()`, or give the function a return type such as Eigen::VectorXd.");
  static_assert(F != Flaw::compute, "rivno: a task needs a public `R compute(S) const` that returns a value, and may take its workspace and then a `rivno::Context&` after S.");
  static_assert(F != Flaw::merge, "rivno: a task needs a public `R merge(R left, R right) const`, where R is exactly its result type.");
  static_assert(F != Flaw::split_missing, "rivno: this subproblem does not split by itself, so the task needs `std::optional<std::pair<S, S>> split(S) const`.");
  static_assert(F != Flaw::split, "rivno: a task's split must be a public `std::optional<std::pair<S, S>> split(S) const`.");
  static_assert(F != Flaw::own_split, "rivno: a subproblem's split must be a public `std::optional<std::pair<S, S>> split() const`.");
  static_assert(F != Flaw::size, "rivno: a task's size(S) must be const, take S by value or const reference, and return an integer.");
  static_assert(F != Flaw::own_size, "rivno: a subproblem's size() must be const and return an integer.");
  static_assert(F != Flaw::commutative, "rivno: commutative must be a public `static constexpr bool`.");
  static_assert(F != Flaw::thread_safe, "rivno: thread_safe must be a public `static constexpr bool`.");
  static_assert(F != Flaw::workspace, "rivno: make_workspace must be a public `W make_workspace() const`, and compute or accumulate must take a `W&`.");
  static_assert(F != Flaw::function_workspace, "rivno: a function object with a workspace needs a public `W make_workspace() const`, and a const operator() that takes the call's usual parameters and then a `W&`.");
  static_assert(F != Flaw::accumulate, "rivno: a tally needs both `R identity() const` and `void accumulate(S, R&) const`, and no compute.");
  static_assert(F != Flaw::tally_order, "rivno: a task with accumulate must declare `static constexpr bool commutative = true;`.");
  static_assert(F != Flaw::launch, "rivno: a task's launch must be a public `R launch(S, rivno::gpu::Stream&) const`, which may take a `rivno::Context&` last, with <rivno/gpu.hpp> included.");
  static_assert(F != Flaw::needs, "rivno: needs must be a public `void needs(S, rivno::Needs&) const`, in a task whose pieces have a size.");
  static_assert(F != Flaw::bound, "rivno: bound must be a public `rivno::Bound bound() const`.");
  static_assert(F != Flaw::priority, "rivno: priority must be a public `double priority(S) const`, in a task or tree that is commutative.");
  static_assert(F != Flaw::fingerprint, "rivno: fingerprint must be const, and return a value that could travel between ranks, such as a string or a tuple.");
  static_assert(F != Flaw::children, "rivno: a tree needs a public `void children(const Node&, rivno::Children<Node>&) const`, which may take a `const rivno::Context&` last, or else child_count and child.");
  static_assert(F != Flaw::value, "rivno: a tree needs a public `R value(const Node&) const`, which may take a `rivno::Context&` last.");
  static_assert(F != Flaw::tree_merge, "rivno: a tree needs a public `R merge(R left, R right) const`, or no merge and values that add with +.");
  static_assert(F != Flaw::visit_batch, "rivno: visit_batch must be a public `R visit_batch(std::span<const Node>, rivno::Children<Node>&) const`, in a commutative tree with no priority and no Context.");
  static_assert(F != Flaw::child_count, "rivno: child_count must be a public `std::uint32_t child_count(const Node&) const`, beside `Node child(const Node&, std::uint32_t) const`.");
  static_assert(F != Flaw::cell_function, "rivno: for_each needs cells that are not const and a function that takes `Cell&` and is not mutable.");
  static_assert(F != Flaw::cell_output, "rivno: for_each needs a function that takes `const In&`, returns an Out and is not mutable.");
  static_assert(F != Flaw::field_range, "rivno: a field must be a contiguous range, such as a vector or a span, whose values outlast the call.");
  static_assert(F != Flaw::field_const, "rivno: the values of an out or inout field cannot be const.");
  static_assert(F != Flaw::field_layout, "rivno: after its range, a field takes at most an integer width and an integer stride.");
  static_assert(F != Flaw::field_stride, "rivno: a field with a stride needs values that are trivially copyable.");
  static_assert(F != Flaw::field_function, "rivno: for_each needs a function that is not mutable and takes each field in order: `const T&` for in, `T&` for out and inout, or a std::span of those for a field with a width.");
  static_assert(F != Flaw::row_function, "rivno: map needs a function that takes a std::int64_t, returns a value and is not mutable.");
  static_assert(F != Flaw::row_sink, "rivno: map needs a sink that takes a std::int64_t and the function's value, or a `rivno::Outcome` of it.");
  static_assert(F != Flaw::transform_inputs, "rivno: transform needs an Interval, or a range of values that can travel between ranks, and so are no pointers or views.");
  static_assert(F != Flaw::transform_function, "rivno: transform needs a function that takes one input, returns a value and is not mutable.");
  // clang-format on
  return F == Flaw::none;
}

}  // namespace rivno::detail
