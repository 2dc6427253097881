// The children of several nodes, laid out so that a vector holds one word of each of many children.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace uts {

struct ChildBatch {
  static constexpr std::size_t capacity = 256;
  /// With room for a whole vector of the widest kind after the last child.
  using Column = std::array<std::uint32_t, capacity + 16>;

  alignas(64) std::array<Column, 5> state;
  Column depth;
  std::size_t size;
};

}  // namespace uts
