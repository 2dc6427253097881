// An array that is spread over the ranks, or that each of them holds a read-only copy of.
#pragma once

#include <cstdint>
#include <rivno/detail/patch.hpp>
#include <rivno/view.hpp>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace rivno {

/// How an array is spread. The default is one even block of elements, or of rows, for each rank.
struct Blocks {
  /// Blocks of this many elements or rows, dealt to the ranks in turn.
  std::int64_t cyclic = 0;
  /// Or one block a rank, cut at these places: one fewer than there are ranks.
  std::vector<std::int64_t> cuts{};
  /// A matrix's ranks stand in a grid, row by row, and this many share each block of rows.
  int grid_columns = 1;
  /// Blocks of this many columns, dealt to those ranks in turn.
  std::int64_t cyclic_columns = 0;
  /// The ranks that hold it, in order. Empty is all.
  std::vector<int> ranks{};
};

/// A handle from `Runtime::array`, `matrix` or `replicate`. Its copies share the elements, which
/// last as long as any copy does. A replicated array has a const `T`.
template <class T, std::size_t Dimensions = 1>
class Array {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && alignof(T) <= 64,
                "rivno: an array's elements must be trivially copyable, not pointers, and aligned "
                "to at most 64 bytes.");

 public:
  /// The number of elements.
  [[nodiscard]] std::int64_t size() const { return rows() * columns(); }
  [[nodiscard]] std::int64_t rows() const { return detail::bounds_of(*source_)[0].end; }
  [[nodiscard]] std::int64_t columns() const { return detail::bounds_of(*source_)[1].end; }

  /// What this rank holds, to be used while no run is using the array.
  [[nodiscard]] std::vector<View<T, Dimensions>> blocks() const {
    const std::vector<detail::Patch> patches = detail::blocks_of(*source_);
    return {patches.begin(), patches.end()};
  }

  /// All of a replicated array.
  [[nodiscard]] View<T, Dimensions> whole() const
    requires std::is_const_v<T>
  {
    return blocks().front();
  }

  /// For Rivno: what ranks and checkpoints compare of a task's array.
  [[nodiscard]] auto rivno_data() const {
    if constexpr (std::is_const_v<T>) {
      return std::span<T>(whole().data(), size());
    } else {
      return size();
    }
  }

 private:
  friend class Context;
  friend class Needs;
  friend class Runtime;
  explicit Array(detail::SharedSource source) : source_(std::move(source)) {}

  detail::SharedSource source_;
};

}  // namespace rivno
