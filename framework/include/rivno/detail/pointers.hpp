// Finds pointers and views in a type that would travel as bytes, as far as C++20 can see.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <ranges>
#include <rivno/detail/aggregate.hpp>
#include <rivno/detail/number_bytes.hpp>
#include <type_traits>
#include <typeinfo>
#include <variant>

namespace rivno::detail {

template <class T>
inline constexpr bool is_pointer_or_view =
    std::is_pointer_v<T> || std::ranges::enable_borrowed_range<T>;
template <class T>
inline constexpr bool is_pointer_or_view<std::reference_wrapper<T>> = true;

// An aggregate's fields are found by trying to initialise it with these.
template <std::size_t>
struct AnyField {
  template <class T>
  operator T() const;
};
template <class T>
constexpr bool holds_pointer();

template <class Outer>
struct PointerField {
  template <class T>
    requires(!std::is_same_v<T, Outer> && holds_pointer<T>())
  operator T() const;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
template <class T, class... Fields>
concept HasFields = requires { T{Fields{}...}; };
#pragma GCC diagnostic pop

template <class T, class... Before>
constexpr bool has_pointer_field() {
  constexpr std::size_t most_fields = 32;
  using Next = AnyField<sizeof...(Before)>;
  if constexpr (HasFields<T, Before..., PointerField<T>>) {
    return true;
  } else if constexpr (sizeof...(Before) < most_fields && HasFields<T, Before..., Next>) {
    return has_pointer_field<T, Before..., Next>();
  } else {
    return false;
  }
}

/// Among its first 32 numbers and other fields, at any depth. That is a compile error.
template <class T>
constexpr bool holds_pointer() {
  if constexpr (is_pointer_or_view<T>) {
    return true;
  } else if constexpr (Aggregate<T>) {
    return has_pointer_field<T>();
  } else {
    return false;
  }
}

template <class T>
constexpr bool holds_pointer_anywhere();

template <class Outer>
struct PointerMember {
  template <class T>
    requires(!std::is_same_v<T, Outer> && holds_pointer_anywhere<T>())
  operator T() const;
};

template <class T, std::size_t... I>
constexpr bool has_pointer_member(std::index_sequence<I...> /*places*/) {
  return (Initialises<T, void (*)(), I, PointerMember<T>> || ...);
}

/// Here an array counts as one member, however long it is. Such a type fails only a run in which
/// it would travel.
template <class T>
constexpr bool holds_pointer_anywhere() {
  if constexpr (!Aggregate<T> || holds_pointer<T>()) {
    return holds_pointer<T>();
  } else {
    return has_pointer_member<T>(
        std::make_index_sequence<count_trailing<T, void (*)()>().value_or(0)>{});
  }
}

template <class T>
constexpr bool may_hide_pointer();
template <class T>
inline constexpr bool wraps_hidden_pointer = true;
template <class Held>
inline constexpr bool wraps_hidden_pointer<std::optional<Held>> = may_hide_pointer<Held>();
template <class... Held>
inline constexpr bool wraps_hidden_pointer<std::variant<Held...>> =
    (may_hide_pointer<Held>() || ...);
template <class Held, std::size_t N>
inline constexpr bool wraps_hidden_pointer<std::array<Held, N>> = may_hide_pointer<Held>();

struct AnyMayHidePointer {
  template <class... Members>
  constexpr auto operator()(Members&&... /*members*/) const {
    return std::bool_constant<(
        may_hide_pointer<
            std::remove_cvref_t<std::remove_all_extents_t<std::remove_reference_t<Members>>>>() ||
        ...)>{};
  }
};

/// Whether a part of it cannot be seen. Only then are a value's bytes worth searching, since an
/// empty optional holds stale ones.
template <class T>
constexpr bool may_hide_pointer() {
  if constexpr (std::is_empty_v<T> || HoldsOnlyNumbers<T>) {
    return false;
  } else if constexpr (!wraps_hidden_pointer<T> || !Aggregate<T>) {
    return wraps_hidden_pointer<T>;
  } else if constexpr (aggregate_layout<T>.members == 0) {
    return true;
  } else {
    return decltype(bind_members(Count<aggregate_layout<T>.members>{}, std::declval<const T&>(),
                                 AnyMayHidePointer{}))::value;
  }
}

[[noreturn]] void refuse_pointer_in(const std::type_info& type);

template <class T>
void require_no_pointer() {
#ifndef __CUDA_ARCH__  // As in `add_named`.
  if constexpr (holds_pointer_anywhere<T>()) refuse_pointer_in(typeid(T));
#endif
}

}  // namespace rivno::detail
