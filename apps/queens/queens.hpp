// The n-queens problem as a tree: a node is a board with its first rows filled.
#pragma once

#include <bit>
#include <cstdint>
#include <rivno/tree.hpp>

namespace queens {

/// The squares of the next row that are attacked along each kind of line.
struct Board {
  std::uint32_t columns = 0;
  std::uint32_t rising = 0;
  std::uint32_t falling = 0;
  /// 2 where the board also stands for its mirror image.
  std::uint32_t weight = 1;

  [[nodiscard]] Board with(std::uint32_t queen) const {
    return {columns | queen, (rising | queen) << 1, (falling | queen) >> 1, weight};
  }
};

struct Tree {
  int n;

  void children(const Board& board, rivno::Children<Board>& out) const {
    if (is_leaf(board)) return;
    for (std::uint32_t free = safe(board); free != 0; free &= free - 1) {
      Board next = board.with(free & -free);
      if (board.columns == 0) {
        // Only the first row's left half and middle: the rest are mirror images.
        const int beyond_middle = 2 * std::countr_zero(free) + 1 - n;
        if (beyond_middle > 0) break;
        if (beyond_middle < 0) next.weight = 2;
      }
      out.push(next);
    }
  }

  [[nodiscard]] std::uint64_t value(const Board& board) const {
    return is_leaf(board) ? board.weight * completions(board) : 0;
  }

  /// Plain recursion is quickest for the last rows, and takes only microseconds.
  [[nodiscard]] bool is_leaf(const Board& board) const {
    return board.columns != 0 && n - std::popcount(board.columns) <= 9;
  }

  [[nodiscard]] std::uint64_t completions(Board board) const {
    if (board.columns == row()) return 1;
    std::uint64_t count = 0;
    for (std::uint32_t free = safe(board); free != 0; free &= free - 1) {
      count += completions(board.with(free & -free));
    }
    return count;
  }

  [[nodiscard]] std::uint32_t row() const { return (1U << n) - 1; }
  [[nodiscard]] std::uint32_t safe(const Board& board) const {
    return row() & ~(board.columns | board.rising | board.falling);
  }
};

}  // namespace queens
