// What all work over a subproblem type and a result type has in common.
#pragma once

#include <rivno/detail/archive.hpp>
#include <rivno/detail/guard.hpp>
#include <rivno/detail/search_traits.hpp>
#include <rivno/detail/task_data.hpp>
#include <rivno/detail/work.hpp>
#include <utility>

namespace rivno::detail {

template <class T>
void save_opaque(Writer& writer, const Opaque& value) {
  guarded("serialize", [&] { writer(value.as<T>()); });
}

template <class T>
Opaque load_opaque(Reader& reader) {
  return guarded("serialize", [&] {
    Opaque value = Opaque::of(T{});
    reader(value.as<T>());
    return value;
  });
}

template <class S>
Piece piece_of(S subproblem, std::uint64_t size = 1, SplitPath path = {}) {
  return {Opaque::of(std::move(subproblem)), path, size};
}

/// With the priority that `task` gives it.
template <class T, class S>
Piece ranked_piece(const T& task, const AtomicSharedState& shared, S subproblem,
                   std::uint64_t size = 1, SplitPath path = {}) {
  const double priority = priority_of(task, subproblem, shared);
  Piece piece = piece_of(std::move(subproblem), size, path);
  piece.priority = priority;
  return piece;
}

template <class... Ts>
void as_tuple(const std::tuple<Ts...>* some);

/// The standard library's containers and tuples claim an `==` even where their elements have none.
template <class R>
concept HasOwnEquality =
    std::is_class_v<R> && !Variant<R> && !requires { typename R::value_type; } &&
    !requires(const R* some) { as_tuple(some); } && !requires { typename R::first_type; } &&
    requires(const R& one) {
      { one == one } -> std::same_as<bool>;
    };

template <class R>
inline constexpr bool is_heavy = !std::is_trivially_copyable_v<R> || sizeof(R) > 1024;

/// It is known to load with none of the user's code.
template <class T>
inline constexpr bool is_plain_data = archive::GoesAsBytes<T>;
template <class T>
inline constexpr bool is_plain_data<std::vector<T>> = is_plain_data<T>;
template <class T>
inline constexpr bool is_plain_data<std::optional<T>> = is_plain_data<T>;
template <class T>
inline constexpr bool is_plain_data<std::complex<T>> = is_plain_data<T>;
template <class T, std::size_t N>
inline constexpr bool is_plain_data<std::array<T, N>> = is_plain_data<T>;
template <class A, class B>
inline constexpr bool is_plain_data<std::pair<A, B>> = is_plain_data<A> && is_plain_data<B>;
template <class... Ts>
inline constexpr bool is_plain_data<std::tuple<Ts...>> = (is_plain_data<Ts> && ...);
template <>
inline constexpr bool is_plain_data<std::string> = true;

template <class S, class R>
class TypedWork : public Work {
 public:
  TypedWork(const ProblemTraits& problem, const WorkTraits& traits) : Work(problem, traits) {
    stamp(typeid(std::pair<S, R>));
  }

  void save_piece(Writer& writer, const Opaque& piece) const override {
    save_opaque<S>(writer, piece);
  }
  Opaque load_piece(Reader& reader) const override { return load_opaque<S>(reader); }
  void save_result(Writer& writer, const Opaque& result) const override {
    save_opaque<R>(writer, result);
  }
  Opaque load_result(Reader& reader) const override { return load_opaque<R>(reader); }
  [[nodiscard]] bool has_own_load() const override { return !is_plain_data<R>; }

  [[nodiscard]] std::span<const Interval> sides_of(
      [[maybe_unused]] const Opaque& piece) const override {
    if constexpr (std::same_as<S, Interval>) {
      return {&piece.as<S>(), 1};
    } else if constexpr (is_built_in<S>) {
      return piece.as<S>().sides;
    } else {
      return {};
    }
  }
  [[nodiscard]] std::optional<bool> are_equal([[maybe_unused]] const Opaque& one,
                                              [[maybe_unused]] const Opaque& other) const override {
    if constexpr (HasOwnEquality<R>) {
      return one.as<R>() == other.as<R>();
    } else {
      return std::nullopt;
    }
  }

 protected:
  /// What tasks and trees have in common, before their job starts.
  template <class T>
  void prepare_for(const T& task, const S& root) {
    set_bound(task, shared);
    root_digest = guarded("serialize", [&] { return digest_of(root); });
    stamp_value(root_digest.hash);
  }

  void add_root(const S& root, DataDigester& to) const {
    if constexpr (!is_built_in<S>) {
      if (!root_digest.is_whole) add_named({"the whole problem"}, root, to);
    }
  }

  /// `merge(R, R)` on opaque results.
  template <class Merge>
  static Opaque merge_with(const Merge& merge, Opaque left, Opaque right) {
    return guarded("merge", [&] {
      left.as<R>() = merge(std::move(left.as<R>()), std::move(right.as<R>()));
      return std::move(left);
    });
  }
};

}  // namespace rivno::detail
