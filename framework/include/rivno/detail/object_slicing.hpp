// Cereal's function for a standard type also accepts a class derived from it, and would drop that
// class's own members without a word. This finds such classes.
#pragma once

#include <array>
#include <cereal/access.hpp>
#include <complex>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace rivno::detail::object_slicing {

template <class Base>
using SizeOf = std::integral_constant<std::size_t, sizeof(Base)>;

template <template <class...> class Standard, class... Ts>
SizeOf<Standard<Ts...>> base_size(const Standard<Ts...>*);
template <class T, std::size_t N>
SizeOf<std::array<T, N>> array_size(const std::array<T, N>*);

template <class T, template <class...> class Standard>
concept Extends = sizeof(T) > decltype(base_size<Standard>(std::declval<T*>()))::value;
template <class T>
concept ExtendsArray = sizeof(T) > decltype(array_size(std::declval<T*>()))::value;

/// An archive that cereal's own functions are not found for.
struct UnknownArchive {
  template <class... Ts>
  UnknownArchive& operator()(Ts&&...);
};

template <class T>
concept HasOwnFunction =
    requires(UnknownArchive& archive, T& value) {
      cereal::access::member_serialize(archive, value);
    } ||
    requires(UnknownArchive& archive, T& value) { cereal::access::member_save(archive, value); } ||
    requires(UnknownArchive& archive, T& value) { serialize(archive, value); } ||
    requires(UnknownArchive& archive, T& value) { save(archive, value); };

template <class T>
concept Sliced = (ExtendsArray<T> || Extends<T, std::vector> || Extends<T, std::pair> ||
                  Extends<T, std::tuple> || Extends<T, std::complex> || Extends<T, std::optional> ||
                  Extends<T, std::map> || Extends<T, std::set> || Extends<T, std::basic_string>) &&
                 !HasOwnFunction<T>;

}  // namespace rivno::detail::object_slicing
