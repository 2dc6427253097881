// How much of a stream one worker may compute from one loan. Rank 0 sizes loans by the rows that it
// has seen, so where rows have grown since, the worker gives the rest back to be handed out afresh.
#pragma once

#include <algorithm>
#include <cstdint>

namespace rivno::detail {

/// For the rows that rank 0 has handed out, and as much again for those that turn out larger.
inline constexpr std::uint64_t row_buffer_bytes = 32 << 20;

class RowBudget {
 public:
  RowBudget(int ranks, double all_workers) : ranks_(ranks), all_workers_(all_workers) {}

  /// A worker stops with the row that reaches this. It is half of its share, since another loan may
  /// be on its way by then.
  [[nodiscard]] std::uint64_t loan_bytes() const {
    return std::max<std::uint64_t>(row_buffer_bytes / 2 / std::uint64_t(all_workers_), 1);
  }

  void note_row(std::uint64_t bytes) { row_bytes_ = static_cast<double>(bytes); }

  /// Whether rank 0 would hand out that many rows even if they were huge.
  [[nodiscard]] bool are_few(std::uint64_t items) const {
    return static_cast<double>(items) * ranks_ <= 4 * all_workers_;
  }

  /// False for a loan that is over four times what rank 0 hands out of rows like the worker's last.
  /// Each refusal halves that estimate, so a worker that is wrong soon accepts.
  bool accepts(std::uint64_t items) {
    if (are_few(items) || static_cast<double>(items) * ranks_ * row_bytes_ <= row_buffer_bytes)
      return true;
    row_bytes_ /= 2;
    return false;
  }

 private:
  int ranks_;
  double all_workers_;
  double row_bytes_ = 0;
};

}  // namespace rivno::detail
