// Which rank holds which elements of an array, and where they lie in its memory.
#pragma once

#include <cstdint>
#include <optional>
#include <rivno/array.hpp>
#include <vector>

namespace rivno::detail {

/// The rows or the columns, divided into parts. A part keeps its indices together and in order.
class Axis {
 public:
  /// In blocks of `cyclic` in turn, or else one block a part: at `cuts`, or even.
  Axis(std::int64_t length, int parts, std::int64_t cyclic, const std::vector<std::int64_t>& cuts);

  [[nodiscard]] int parts() const { return parts_; }
  [[nodiscard]] bool is_cyclic() const { return cyclic_ > 0; }
  /// Those that may hold any of `range`, which is not empty.
  [[nodiscard]] std::vector<int> parts_in(Interval range) const;
  /// Where `part` keeps what it holds of `range`.
  [[nodiscard]] Interval places(int part, Interval range) const;
  /// The same indices as the array numbers them.
  [[nodiscard]] std::vector<Interval> ranges(int part, Interval range) const;

 private:
  [[nodiscard]] std::int64_t held_before(int part, std::int64_t index) const;

  int parts_;
  std::int64_t cyclic_;
  std::vector<std::int64_t> bounds_;
};

/// A rank's place in the grid.
struct Holder {
  int rank = 0;
  int row = 0;
  int column = 0;
};

class Partition {
 public:
  /// Throws Error where `blocks` makes no sense.
  Partition(std::int64_t rows, std::int64_t columns, const Blocks& blocks, int ranks);

  [[nodiscard]] std::optional<Holder> find(int rank) const;
  /// Those that hold any of `box`.
  [[nodiscard]] std::vector<Holder> holders_of(const Box<2>& box) const;
  /// Where a holder keeps what it has of `box`. That is always one rectangle.
  [[nodiscard]] Box<2> places(Holder holder, const Box<2>& box) const {
    return {rows_.places(holder.row, box[0]), columns_.places(holder.column, box[1])};
  }
  [[nodiscard]] bool is_cyclic() const { return rows_.is_cyclic() || columns_.is_cyclic(); }
  [[nodiscard]] const Axis& rows() const { return rows_; }
  [[nodiscard]] const Axis& columns() const { return columns_; }

 private:
  std::vector<int> ranks_;
  Axis rows_;
  Axis columns_;
};

}  // namespace rivno::detail
