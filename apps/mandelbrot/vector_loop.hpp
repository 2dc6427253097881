// The Mandelbrot iteration on vectors, with the very operations of `EscapeTime` in each lane.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <rivno/interval.hpp>

#include "escape_time.hpp"
#include "kernels/vectors.hpp"

namespace mandelbrot {

/// Each iteration depends on the last, so one vector alone would leave the processor mostly idle.
inline constexpr int vectors_at_once = 4;

template <class V>
struct Orbits {
  typename V::Reals re{}, im{}, x{}, y{};
  /// -1 in the lanes that have not escaped. The others go on to infinity, and are not counted.
  typename V::Longs inside{};
  typename V::Longs iterations{};

  void iterate() {
    const auto xx = x * x;
    const auto yy = y * y;
    inside = xx + yy <= 4 ? inside : 0;
    iterations -= inside;
    y = 2 * x * y + im;
    x = xx - yy + re;
  }
};

template <class V>
void iterate_until_escaped(std::array<Orbits<V>, vectors_at_once>& group, std::uint32_t most) {
  constexpr std::uint32_t between_checks = 4;
  std::uint32_t left = most;
  for (; left >= between_checks; left -= between_checks) {
    for (std::uint32_t i = 0; i < between_checks; ++i) {
      for (Orbits<V>& orbits : group) orbits.iterate();
    }
    typename V::Longs inside{};
    for (const Orbits<V>& orbits : group) inside |= orbits.inside;
    if (!V::any(inside)) return;
  }
  for (; left > 0; --left) {
    for (Orbits<V>& orbits : group) orbits.iterate();
  }
}

template <class V>
[[gnu::flatten]] void escape_times(const EscapeTime& image, rivno::Interval pixels,
                                   std::uint32_t* out) {
  using Reals = typename V::Reals;
  using Longs = typename V::Longs;
  constexpr int at_once = vectors_at_once * V::reals;
  const EscapeTime escape = image;
  std::int64_t row = pixels.begin / escape.size;
  std::int64_t column = pixels.begin % escape.size;

  for (std::int64_t first = pixels.begin; first < pixels.end; first += at_once) {
    std::array<double, at_once> re;
    std::array<double, at_once> im;
    for (int i = 0; i < at_once; ++i) {
      re[i] = escape.real(column);
      im[i] = escape.imaginary(row);
      if (++column == escape.size) {
        column = 0;
        ++row;
      }
    }
    const std::int64_t count = std::min<std::int64_t>(at_once, pixels.end - first);
    std::array<Orbits<V>, vectors_at_once> group;
    for (int v = 0; v < vectors_at_once; ++v) {
      group[v].re = kernels::load<Reals>(&re[v * V::reals]);
      group[v].im = kernels::load<Reals>(&im[v * V::reals]);
      group[v].inside = kernels::lane_numbers<Longs>() + v * V::reals < count;
    }

    iterate_until_escaped(group, escape.most_iterations);

    std::array<std::int64_t, at_once> iterations;
    for (int v = 0; v < vectors_at_once; ++v) {
      kernels::store(&iterations[v * V::reals], group[v].iterations);
    }
    for (int i = 0; i < count; ++i) *out++ = static_cast<std::uint32_t>(iterations[i]);
  }
}

}  // namespace mandelbrot
