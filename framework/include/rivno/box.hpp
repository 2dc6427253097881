// A rectangle or cuboid of integer points, which splits along its longest side.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <rivno/interval.hpp>
#include <utility>

namespace rivno {

/// `Box<2>{Interval{0, rows}, Interval{0, columns}}`.
template <std::size_t Dimensions>
struct Box {
  std::array<Interval, Dimensions> sides{};

  constexpr const Interval& operator[](std::size_t axis) const { return sides[axis]; }

  /// The number of points, or the largest `std::uint64_t` where there are more.
  [[nodiscard]] constexpr std::uint64_t size() const {
    constexpr std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
    std::uint64_t points = 1;
    for (const Interval side : sides) {
      points = side.size() > 0 && points > most / side.size() ? most : points * side.size();
    }
    return points;
  }

  /// Cuts the longest side that has a multiple of `alignment` to cut at and leaves both parts
  /// `min_size` points. Of equal sides it cuts the first, which keeps rows whole.
  [[nodiscard]] constexpr std::optional<std::pair<Box, Box>> split(
      std::uint64_t min_size = 1, std::uint64_t alignment = 1) const {
    std::optional<std::pair<Box, Box>> best;
    const std::uint64_t points = size();
    if (points == 0) return best;
    std::uint64_t longest = 0;
    for (std::size_t axis = 0; axis < Dimensions; ++axis) {
      const std::uint64_t length = sides[axis].size();
      if (length <= longest) continue;
      const std::uint64_t layers = min_size > 1 ? (min_size - 1) / (points / length) + 1 : 1;
      if (const auto halves = sides[axis].split(layers, alignment)) {
        longest = length;
        best.emplace(*this, *this);
        best->first.sides[axis] = halves->first;
        best->second.sides[axis] = halves->second;
      }
    }
    return best;
  }

  friend constexpr bool operator==(const Box&, const Box&) = default;
};

}  // namespace rivno
