// The half-open range of integers that most tasks run over.
#pragma once

#include <cstdint>
#include <optional>
#include <rivno/host_device.hpp>
#include <utility>

namespace rivno {

struct Interval {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  /// 0 where `end` is not past `begin`.
  [[nodiscard]] RIVNO_HOST_DEVICE constexpr std::uint64_t size() const {
    return end > begin ? static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(begin) : 0;
  }

  /// Cuts at the multiple of `alignment` nearest the middle. Refuses where that would leave a part
  /// with fewer than `min_size` items.
  [[nodiscard]] constexpr std::optional<std::pair<Interval, Interval>> split(
      std::uint64_t min_size = 1, std::uint64_t alignment = 1) const {
    // Offsets are unsigned, since an interval can be longer than the largest index.
    const auto at = [this](std::uint64_t offset) {
      return static_cast<std::int64_t>(static_cast<std::uint64_t>(begin) + offset);
    };
    const std::uint64_t least = min_size > 0 ? min_size : 1;
    std::uint64_t left = size() / 2;
    if (left < least) return std::nullopt;
    if (alignment > 1) {
      const auto middle = static_cast<std::uint64_t>(at(left));
      const std::uint64_t down =
          at(left) >= 0 ? middle % alignment : alignment - 1 - ~middle % alignment;
      const std::uint64_t up = alignment - down;
      const bool down_fits = down <= left - least;
      const bool up_fits = up <= size() - left - least;
      if (!down_fits && !up_fits) return std::nullopt;
      left = down_fits && (down <= up || !up_fits) ? left - down : left + up;
    }
    return std::pair{Interval{begin, at(left)}, Interval{at(left), end}};
  }

  friend constexpr bool operator==(Interval, Interval) = default;
};

}  // namespace rivno
