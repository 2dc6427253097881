// Finds out whether a class holds only numbers, and where its padding is, without seeing its
// members. A constant expression can make such a class from bytes, but cannot read its padding.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <memory>
#include <type_traits>

namespace rivno::detail {

/// Reads `count` bytes of a `T` that was made from zeros.
template <class T>
constexpr bool read_zeros(std::size_t first, std::size_t count) {
  using Raw = std::array<unsigned char, sizeof(T)>;
  const Raw bytes = std::bit_cast<Raw>(std::bit_cast<T>(Raw{}));
  for (std::size_t i = first; i < first + count; ++i) {
    if (bytes[i] != 0) return false;
  }
  return true;
}

template <class T, std::size_t First, std::size_t Count>
concept HasValueBytes = requires { typename std::bool_constant<read_zeros<T>(First, Count)>; };

template <class T>
concept HoldsOnlyNumbers = std::is_trivially_copyable_v<T> && std::is_copy_constructible_v<T> &&
                           !std::is_empty_v<T> && sizeof(T) <= 16384 && HasValueBytes<T, 0, 0>;

template <class T, std::size_t First, std::size_t Count>
void clear_padding(std::byte* bytes) {
  if constexpr (HasValueBytes<T, First, Count>) {
    return;
  } else if constexpr (Count == 1) {
    bytes[First] = std::byte{0};
  } else {
    clear_padding<T, First, Count / 2>(bytes);
    clear_padding<T, First + Count / 2, Count - Count / 2>(bytes);
  }
}

template <HoldsOnlyNumbers T>
std::array<std::byte, sizeof(T)> bytes_without_padding(const T& value) {
  alignas(T) std::array<std::byte, sizeof(T)> bytes{};
  std::memcpy(bytes.data(), std::addressof(value), sizeof(T));
#if __has_builtin(__builtin_clear_padding) && !defined(__CUDACC__)
  // Only this knows of the unused bytes inside a `long double`.
  __builtin_clear_padding(reinterpret_cast<T*>(bytes.data()));
#endif
  clear_padding<T, 0, sizeof(T)>(bytes.data());
  return bytes;
}

}  // namespace rivno::detail
