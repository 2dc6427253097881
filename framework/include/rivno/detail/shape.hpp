// What lies where in a value's memory, as data, so that compiled code can compare and show it.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <rivno/detail/pointers.hpp>
#include <type_traits>

namespace rivno::detail {

struct Shape;
class FieldList;
void note_field(FieldList& list, const Shape& shape, bool is_base);

struct Shape {
  enum class Form : std::uint8_t {
    letter,
    signed_whole,
    unsigned_whole,
    real,
    array,
    optional,
    aggregate,
    empty,
    closed,  ///< A class that does not show its members.
    unseen,  ///< Its bytes say nothing of its value.
  };
  /// An aggregate's fields are listed up to here. Each element of a built-in array counts.
  static constexpr std::size_t most_fields = 32;

  Form form = Form::unseen;
  std::size_t bytes = 0;
  std::size_t alignment = 1;
  bool is_trivial = false;
  /// Equal values have equal bytes.
  bool is_exact = false;
  /// Of an array or an optional.
  const Shape* element = nullptr;
  /// Of an optional; null where it is empty.
  const void* (*content)(const void*) = nullptr;
  void (*list_fields)(FieldList&) = nullptr;
  /// Null where the compiler cannot.
  void (*clear_padding)(void*) = nullptr;
};

/// Throws Error unless the value is the same as `twice`, which is it merged with itself.
void require_identity(const void* value, const void* twice, const Shape& shape);

template <class T>
constexpr Shape make_shape();

template <class T>
inline constexpr Shape shape_of = make_shape<T>();

template <class T>
struct ElementOf {};
template <class T, std::size_t N>
struct ElementOf<std::array<T, N>> : std::remove_cv<T> {};
template <class T>
struct ElementOf<std::complex<T>> : std::remove_cv<T> {};

template <class T>
concept Variant = requires { &T::valueless_by_exception; };
template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;

// An aggregate is initialised with these, and each notes the type that it becomes. An optional or
// a variant could also take one as its content, and so needs one that becomes nothing else.
template <class Outer, bool Wraps>
struct FieldProbe {
  template <class T>
    requires(!std::is_same_v<T, Outer> && Wraps == (Optional<T> || Variant<T>) &&
             std::is_default_constructible_v<T>)
  operator T() && {
    note_field(*list, shape_of<std::remove_cv_t<T>>, std::is_base_of_v<T, Outer>);
    return T();
  }

  FieldList* list;
};
// A field that takes this has a constructor that takes anything.
struct NoField {};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
template <class T, class... Probes>
[[gnu::cold]] void probe_fields([[maybe_unused]] FieldList& list) {
  if constexpr (sizeof...(Probes) > 0) static_cast<void>(T{Probes{&list}...});
}
#pragma GCC diagnostic pop

template <class T, class... Before>
constexpr auto field_lister() -> void (*)(FieldList&) {
  using Plain = FieldProbe<T, false>;
  using Wrapper = FieldProbe<T, true>;
  if constexpr (sizeof...(Before) < Shape::most_fields && !HasFields<T, Before..., NoField>) {
    if constexpr (HasFields<T, Before..., Wrapper>) {
      return field_lister<T, Before..., Wrapper>();
    } else if constexpr (HasFields<T, Before..., Plain>) {
      return field_lister<T, Before..., Plain>();
    } else {
      return probe_fields<T, Before...>;
    }
  } else {
    return probe_fields<T, Before...>;
  }
}

template <class T>
constexpr Shape make_shape() {
  using Form = Shape::Form;
  Shape shape{Form::unseen, sizeof(T), alignof(T), std::is_trivially_copyable_v<T>,
              std::has_unique_object_representations_v<T>};
  if constexpr (std::is_enum_v<T>) {
    shape.form =
        std::is_signed_v<std::underlying_type_t<T>> ? Form::signed_whole : Form::unsigned_whole;
  } else if constexpr (std::is_arithmetic_v<T>) {
    shape.form = std::is_floating_point_v<T> ? Form::real
                 : std::is_same_v<T, char>   ? Form::letter
                 : std::is_signed_v<T>       ? Form::signed_whole
                                             : Form::unsigned_whole;
  } else if constexpr (std::is_array_v<T>) {
    shape.form = Form::array;
    shape.element = &shape_of<std::remove_cv_t<std::remove_extent_t<T>>>;
  } else if constexpr (std::is_empty_v<T>) {
    shape.form = Form::empty;
  } else if constexpr (requires { typename ElementOf<T>::type; }) {
    shape.form = Form::array;
    shape.element = &shape_of<typename ElementOf<T>::type>;
  } else if constexpr (Optional<T>) {
    shape.form = Form::optional;
    shape.element = &shape_of<std::remove_cv_t<typename T::value_type>>;
    shape.content = [](const void* at) -> const void* {
      const T& maybe = *static_cast<const T*>(at);
      return maybe ? std::addressof(*maybe) : nullptr;
    };
  } else if constexpr (std::is_class_v<T> && !Variant<T>) {
    if constexpr (std::is_aggregate_v<T>) {
      shape.form = Form::aggregate;
      // One that is not may hold a reference, which would be taken for its target.
      if constexpr (std::is_default_constructible_v<T>) shape.list_fields = field_lister<T>();
    } else if (shape.is_trivial) {
      shape.form = Form::closed;
    }
#if __has_builtin(__builtin_clear_padding) && !defined(__CUDACC__)
    if constexpr (std::is_trivially_copyable_v<T> && !std::has_unique_object_representations_v<T>) {
      shape.clear_padding = [](void* at) { __builtin_clear_padding(static_cast<T*>(at)); };
    }
#endif
  }
  return shape;
}

}  // namespace rivno::detail
