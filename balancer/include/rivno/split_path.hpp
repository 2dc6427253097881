// The name of a piece: the left and right turns that lead to it from the root.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace rivno {

namespace detail {
struct Extent;
struct PathAncestry;
class Work;
}  // namespace detail

/// Exact for the first 64 turns. Deeper, the turns are kept as a 64-bit checksum, so that a path
/// costs the same at any depth.
class SplitPath {
 public:
  [[nodiscard]] constexpr SplitPath left() const { return turn(0); }
  [[nodiscard]] constexpr SplitPath right() const { return turn(1); }
  [[nodiscard]] constexpr std::uint64_t depth() const { return depth_; }

  /// "root", turns such as "LRR", or a depth and a checksum such as "200000#9f3c07a1d2e4b658".
  [[nodiscard]] std::string text() const;

  friend constexpr bool operator==(SplitPath, SplitPath) = default;

 private:
  friend struct detail::Extent;
  friend struct detail::PathAncestry;
  friend class detail::Work;
  static constexpr std::uint64_t crc64_polynomial = 0x42f0e1eba9ea3693;

  /// The same text, with no allocation.
  std::string_view text_in(std::array<char, 64>& room) const;

  [[nodiscard]] constexpr SplitPath turn(std::uint64_t bit) const {
    SplitPath next;
    next.depth_ = depth_ + 1;
    next.turns_ = ((turns_ << 1) | bit) ^ ((turns_ >> 63) * crc64_polynomial);
    return next;
  }

  std::uint64_t depth_ = 0;
  std::uint64_t turns_ = 0;
};

}  // namespace rivno
