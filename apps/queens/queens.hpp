// The n-queens problem as a tree: a node is a board with its first rows filled.
#pragma once

#include <bit>
#include <cstdint>
#include <rivno/host_device.hpp>

namespace queens {

// On a CPU, plain recursion is quickest for the last rows, and takes only microseconds. On a GPU it
// would leave most threads waiting, so there every board is a node. A subtree's sum is the same.
#ifdef __CUDA_ARCH__
inline constexpr int rows_of_a_leaf = 0;
#else
inline constexpr int rows_of_a_leaf = 9;
#endif

RIVNO_HOST_DEVICE inline int count_bits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return std::popcount(bits);
#endif
}

/// The squares of the next row that are attacked along each kind of line.
struct Board {
  std::uint32_t columns = 0;
  std::uint32_t rising = 0;
  std::uint32_t falling = 0;
  /// 2 where the board also stands for its mirror image.
  std::uint32_t weight = 1;

  [[nodiscard]] RIVNO_HOST_DEVICE Board with(std::uint32_t queen) const {
    return {columns | queen, (rising | queen) << 1, (falling | queen) >> 1, weight};
  }
};

struct Tree {
  int n;

  /// In the first row, only the left half and the middle: the rest are mirror images.
  [[nodiscard]] RIVNO_HOST_DEVICE int child_count(const Board& board) const {
    if (board.columns == 0) return (n + 1) / 2;
    return is_leaf(board) ? 0 : count_bits(safe(board));
  }

  [[nodiscard]] RIVNO_HOST_DEVICE Board child(const Board& board, std::uint32_t index) const {
    std::uint32_t free = safe(board);
    for (std::uint32_t skipped = 0; skipped < index; ++skipped) free &= free - 1;
    Board next = board.with(free & -free);
    if (board.columns == 0 && index < static_cast<std::uint32_t>(n / 2)) next.weight = 2;
    return next;
  }

  [[nodiscard]] RIVNO_HOST_DEVICE std::uint64_t value(const Board& board) const {
    if (!is_leaf(board)) return 0;
#ifdef __CUDA_ARCH__
    return board.weight;
#else
    return board.weight * completions(board);
#endif
  }

  [[nodiscard]] RIVNO_HOST_DEVICE bool is_leaf(const Board& board) const {
    return board.columns != 0 && n - count_bits(board.columns) <= rows_of_a_leaf;
  }

  [[nodiscard]] std::uint64_t completions(Board board) const {
    if (board.columns == row()) return 1;
    std::uint64_t count = 0;
    for (std::uint32_t free = safe(board); free != 0; free &= free - 1) {
      count += completions(board.with(free & -free));
    }
    return count;
  }

  [[nodiscard]] RIVNO_HOST_DEVICE std::uint32_t row() const { return (1U << n) - 1; }
  [[nodiscard]] RIVNO_HOST_DEVICE std::uint32_t safe(const Board& board) const {
    return row() & ~(board.columns | board.rising | board.falling);
  }
};

}  // namespace queens
