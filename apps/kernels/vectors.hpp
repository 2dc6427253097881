// The vectors that the tuned loops are written in. Each instruction set derives from them, and adds
// what the compiler's vector extensions lack: `any(Longs)`, `sqrt(Reals)` and `sin(Reals)`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace kernels {

template <std::size_t Bytes>
struct Vectors {
  using Reals [[gnu::vector_size(Bytes)]] = double;
  /// Also what a comparison of Reals gives: -1 where it holds, else 0.
  using Longs [[gnu::vector_size(Bytes)]] = std::int64_t;
  using Words [[gnu::vector_size(Bytes)]] = std::uint32_t;

  static constexpr int reals = Bytes / sizeof(double);
  static constexpr int words = Bytes / sizeof(std::uint32_t);
};

template <class Vector, class T>
Vector load(const T* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector, class T>
void store(T* to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

/// 0, 1, 2 and so on.
template <class Vector>
Vector lane_numbers() {
  Vector numbers{};
  for (std::size_t lane = 0; lane < sizeof numbers / sizeof numbers[0]; ++lane) {
    numbers[lane] = lane;
  }
  return numbers;
}

}  // namespace kernels
