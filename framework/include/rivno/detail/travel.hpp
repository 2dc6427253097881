// Whether a subproblem or a result can go from one rank to another.
#pragma once

#include <algorithm>
#include <concepts>
#include <rivno/detail/archive.hpp>
#include <rivno/detail/flaw.hpp>

namespace rivno::detail {

/// From best to worst.
enum class Travel : std::uint8_t { able, stuck, pointer };

template <class T>
constexpr Travel travel();

// Cereal accepts any standard container and fails only deep inside it, so elements are checked
// here.
template <class T>
struct Elements {
  static constexpr Travel worst() {
    if constexpr (requires {
                    typename T::allocator_type;
                    typename T::value_type;
                  }) {
      if constexpr (!std::is_base_of_v<std::vector<T>, T>) return travel<typename T::value_type>();
    }
    return Travel::able;
  }
};
template <class... Ts>
struct ElementsOf {
  static constexpr Travel worst() { return std::max({Travel::able, travel<Ts>()...}); }
};
template <class A, class B>
struct Elements<std::pair<A, B>> : ElementsOf<A, B> {};
template <class... Ts>
struct Elements<std::tuple<Ts...>> : ElementsOf<Ts...> {};
template <class... Ts>
struct Elements<std::variant<Ts...>> : ElementsOf<Ts...> {};
template <class T>
struct Elements<std::optional<T>> : ElementsOf<T> {};
template <class T, std::size_t N>
struct Elements<std::array<T, N>> : ElementsOf<T> {};

template <class T>
constexpr Travel travel() {
  using Plain = std::remove_cv_t<T>;
  if constexpr (std::is_reference_v<T> || is_pointer_or_view<Plain>) {
    return Travel::pointer;
  } else if constexpr (archive::GoesAsBytes<Plain>) {
    return holds_pointer<Plain>() ? Travel::pointer : Travel::able;
  } else if constexpr (!object_slicing::Sliced<Plain> &&
                       cereal::traits::is_output_serializable<Plain, Writer>::value &&
                       cereal::traits::is_input_serializable<Plain, Reader>::value) {
    return Elements<Plain>::worst();
  } else {
    return Travel::stuck;
  }
}

template <class S>
constexpr Flaw subproblem_flaw() {
  if constexpr (travel<S>() == Travel::pointer) return Flaw::subproblem_pointer;
  if constexpr (!std::semiregular<S>) return Flaw::subproblem_basics;
  return travel<S>() == Travel::stuck ? Flaw::subproblem_stuck : Flaw::none;
}

template <class T>
concept EigenExpression = requires(const T& value) {
  value.eval();
  requires !std::derived_from<T, typename T::PlainObject>;
  requires !std::default_initializable<T>;
};

template <class R>
constexpr Flaw result_flaw() {
  if constexpr (EigenExpression<R>) return Flaw::eigen_expression;
  if constexpr (travel<R>() == Travel::pointer) return Flaw::result_pointer;
  if constexpr (!std::default_initializable<R> || !std::movable<R>) return Flaw::result_basics;
  return travel<R>() == Travel::stuck ? Flaw::result_stuck : Flaw::none;
}

}  // namespace rivno::detail
