// The tasks behind the lambda forms.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <rivno/detail/members.hpp>
#include <rivno/detail/running_items.hpp>
#include <rivno/detail/task_data.hpp>
#include <rivno/detail/workspace.hpp>
#include <rivno/interval.hpp>
#include <typeinfo>
#include <utility>

namespace rivno::detail {

/// False where a function cannot be called and the sentence about its workspace has been given.
template <class F, bool IsCallable>
constexpr bool explain_workspace() {
  if constexpr (IsCallable) {
    return true;
  } else {
    return explain<call_flaw<F>(Flaw::none)>();
  }
}

template <class Body>
struct Loop {
  using Function = WorkerFunction<Body, std::int64_t>;
  static constexpr bool is_callable = std::invocable<const Function&, std::int64_t>;
  static_assert(
      is_callable || !explain_workspace<Body, is_callable>(),
      "rivno: parallel_for needs a function that takes a std::int64_t and is not mutable.");
  static constexpr bool commutative = true;
  static constexpr bool thread_safe = !SingleThreaded<Body>;

  [[nodiscard]] Function make_workspace() const { return {body, store}; }
  [[nodiscard]] Nothing compute(Interval piece, const Function& f) const {
    if constexpr (is_callable) for_each_item(piece, [&f](std::int64_t i) { f(std::int64_t{i}); });
    return {};
  }
  [[nodiscard]] Nothing merge(Nothing /*left*/, Nothing /*right*/) const { return {}; }

  const Body& body;
  WorkspaceStore& store;
};

template <class Body>
void add_task(const Loop<Body>& loop, DataDigester& to) {
  add_function(loop.body, to);
}

// An `int` first value such as 0 under `double` or 64-bit items is the classic silent wrong sum.
template <class R, class Value>
concept HoldsValuesOf =
    !std::is_arithmetic_v<R> || !std::is_arithmetic_v<Value> ||
    (std::is_floating_point_v<R> && std::is_integral_v<Value>) ||
    (std::is_floating_point_v<R> == std::is_floating_point_v<Value> && sizeof(R) >= sizeof(Value));

template <class R, class Item, class Merge>
concept Reduces = requires(const Item& item, const Merge& merge, R left, R right) {
  { item(std::int64_t{}) } -> std::convertible_to<R>;
  { merge(std::move(left), std::move(right)) } -> std::convertible_to<R>;
  requires HoldsValuesOf<R, std::remove_cvref_t<decltype(item(std::int64_t{}))>>;
};

/// Tells apart the functions that one type of item can stand for. It differs between processes.
template <class Item>
std::size_t identity_of(const Item& item) {
  if constexpr (std::is_function_v<std::remove_pointer_t<Item>>) {
    return reinterpret_cast<std::size_t>(+item);
  } else if constexpr (requires { item.target_type(); }) {
    return item.target_type().hash_code();
  } else {
    return typeid(Item).hash_code();
  }
}

template <class R, class Item, class Merge>
struct Reduction {
  using Function = WorkerFunction<Item, std::int64_t>;
  static constexpr bool is_callable = std::invocable<const Function&, std::int64_t>;
  static_assert(
      Reduces<R, Function, Merge> || !explain_workspace<Item, is_callable>(),
      "rivno: reduce needs a first value whose type holds what item(std::int64_t) returns "
      "and what merge(R, R) returns.");
  static constexpr bool thread_safe = !SingleThreaded<Item>;
  static constexpr bool rivno_adds_numbers =
      std::is_arithmetic_v<R> &&
      (std::same_as<Merge, std::plus<>> || std::same_as<Merge, std::plus<R>>);
  /// Checkpoints name a task by its type, and this one's name may change between releases.
  using RivnoUserType = Item;

  [[nodiscard]] Function make_workspace() const { return {item, store}; }
  [[nodiscard]] R compute(Interval piece, const Function& f) const {
    if constexpr (Reduces<R, Function, Merge>) {
      const bool from_first = piece.begin == first_item || starts_from_zero();
      note_running({piece.begin, piece.begin + int(!from_first)});
      R total = from_first ? R(first_value) : static_cast<R>(f(std::int64_t{piece.begin++}));
      for_each_item(piece, [&](std::int64_t i) {
        total = merge(std::move(total), static_cast<R>(f(std::int64_t{i})));
      });
      return total;
    } else {
      return first_value;
    }
  }
  [[nodiscard]] R merge(R left, R right) const {
    if constexpr (Reduces<R, Function, Merge>) left = join(std::move(left), std::move(right));
    return left;
  }

  /// Merging in such a zero again changes nothing, and programs rely on it with merges such as
  /// `max(total, abs(item))`.
  [[nodiscard]] bool starts_from_zero() const {
    if constexpr (std::is_arithmetic_v<R>) return first_value == R{} && merge(R{}, R{}) == R{};
    return false;
  }

  /// It is merged in once, before `first_item`.
  const R& first_value;
  std::int64_t first_item;
  const Item& item;
  const Merge& join;
  WorkspaceStore& store;
};

template <class R, class Item, class Merge>
void add_task(const Reduction<R, Item, Merge>& reduction, DataDigester& to) {
  add_named({"the first value"}, reduction.first_value, to);
  add_named({"the merge function"}, reduction.join, to);
  add_function(reduction.item, to);
}

}  // namespace rivno::detail
