// One array of a `for_each`, as compiled code sees it without knowing its type.
#pragma once

#include <algorithm>
#include <concepts>
#include <memory>
#include <optional>
#include <rivno/detail/archive.hpp>
#include <rivno/detail/patch.hpp>
#include <span>

namespace rivno::detail {

struct ValueType {
  std::size_t bytes = 0;
  /// Its values are usually indices into their own rank's arrays.
  bool is_integer = false;
  /// It may own memory, which travels too.
  bool varies_in_size = false;
  /// Only its values can show whether it holds a pointer.
  bool may_hide_pointer = false;
  /// Null, or it throws if the type shows a pointer.
  void (*require_no_pointer)() = nullptr;
  /// Null where a new value's bytes are all zero.
  void (*reset)(void* values, std::size_t count) = nullptr;
  // These three are null where it travels as bytes.
  std::shared_ptr<void> (*allocate)(std::size_t count) = nullptr;
  void (*save)(Writer& writer, const void* values, std::size_t count) = nullptr;
  void (*load)(Reader& reader, void* values, std::size_t count) = nullptr;
};

template <class T>
ValueType value_type_of() {
  ValueType type{sizeof(T), std::integral<T>, VariesInSize<T>};
  if constexpr (!std::is_arithmetic_v<T>) {
    type.reset = [](void* values, std::size_t count) {
      for (T& value : std::span(static_cast<T*>(values), count)) {
        value = T();
        // Eigen's constructors leave the values as they find them.
        if constexpr (EigenMatrix<T>) value.setZero();
      }
    };
  }
  if constexpr (archive::GoesAsBytes<T>) {
#ifndef __CUDA_ARCH__  // As in `add_named`.
    type.may_hide_pointer = may_hide_pointer<T>();
#endif
    type.require_no_pointer = &require_no_pointer<T>;
  } else {
    type.allocate = [](std::size_t count) {
      return std::shared_ptr<void>(new T[count], [](T* values) { delete[] values; });
    };
    type.save = [](Writer& writer, const void* values, std::size_t count) {
      write_all<T>(writer, {static_cast<const T*>(values), count});
    };
    type.load = [](Reader& reader, void* values, std::size_t count) {
      read_all<T>(reader, {static_cast<T*>(values), count});
    };
  }
  return type;
}

struct FieldArray {
  [[nodiscard]] bool is_input() const { return access != Access::write; }
  [[nodiscard]] bool is_output() const { return access != Access::read; }
  [[nodiscard]] std::size_t cell_bytes() const { return width * type.bytes; }

  ValueType type;
  Access access = Access::read;
  void* values = nullptr;
  /// How many values the array has.
  std::int64_t length = 0;
  /// How many values a cell has.
  std::int64_t width = 1;
  /// Where it is set, value `k` of cell `i` is at `k * stride + i`, and the type is trivially
  /// copyable. Otherwise that value is at `i * width + k`.
  std::optional<std::int64_t> stride{};
  /// Of a matrix: how many values each of the rows or columns has that it stores one after another.
  /// Otherwise 0.
  std::int64_t inner_size = 0;
};

}  // namespace rivno::detail
