#include "field_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <stdexcept>

namespace rivno::detail {
namespace {

// For a field with a stride, the most cells that it can hold. `number` counts from 1.
std::int64_t cells_of_field(const FieldArray& field, std::size_t number) {
  const auto wrong = [number](const std::string& what) {
    return std::length_error(fmt::format("field {} of for_each has {}", number, what));
  };
  constexpr std::size_t most_bytes = std::numeric_limits<std::ptrdiff_t>::max();
  if (field.width < 1) throw wrong(fmt::format("a width of {}, and needs at least 1", field.width));
  if (std::size_t(field.width) > most_bytes / field.type.bytes)
    throw wrong(fmt::format("a width of {}, which is more than any array holds", field.width));
  if (field.inner_size > 0 && field.inner_size != field.stride.value_or(field.width)) {
    throw wrong(
        fmt::format("a matrix that stores rows or columns of {0} values, so it needs a width of "
                    "{0} where each of those is a cell, and otherwise a stride of {0}",
                    field.inner_size));
  }
  if (!field.stride) {
    if (field.length % field.width == 0) return field.length / field.width;
    throw wrong(fmt::format("{} values, which is no multiple of its width of {}", field.length,
                            field.width));
  }
  const std::int64_t stride = *field.stride;
  if (field.length == 0 && stride >= 0) return 0;
  // The last of the `width` rows may end early.
  if (stride < 1 || (field.length - 1) / stride != field.width - 1) {
    throw wrong(fmt::format("{} values, which does not fit a width of {} and a stride of {}",
                            field.length, field.width, stride));
  }
  return field.length - (field.width - 1) * stride;
}

template <std::size_t KnownBytes>
void copy_spaced(std::byte* to, std::size_t to_step, const std::byte* from, std::size_t from_step,
                 std::size_t count, std::size_t bytes) {
  for (std::size_t i = 0; i < count; ++i)
    std::memcpy(to + i * to_step, from + i * from_step, KnownBytes > 0 ? KnownBytes : bytes);
}

void transpose_cells(const FieldArray& field, Interval cells, std::byte* room, bool into_room) {
  const std::size_t bytes = field.type.bytes;
  const auto copy = bytes == 8 ? copy_spaced<8> : bytes == 4 ? copy_spaced<4> : copy_spaced<0>;
  for (std::int64_t k = 0; k < field.width && cells.size() > 0; ++k) {
    std::byte* const row =
        static_cast<std::byte*>(field.values) + (k * *field.stride + cells.begin) * bytes;
    into_room ? copy(room + k * bytes, field.cell_bytes(), row, bytes, cells.size(), bytes)
              : copy(row, bytes, room + k * bytes, field.cell_bytes(), cells.size(), bytes);
  }
}

}  // namespace

std::int64_t count_cells(std::span<const FieldArray> fields) {
  // A stride may include padding, so a field without one gives the count if there is any.
  const auto plain = std::ranges::find_if(fields, [](auto& field) { return !field.stride; });
  const bool allows_padding = plain != fields.end();
  const std::size_t first = allows_padding ? plain - fields.begin() : 0;
  const std::int64_t count = cells_of_field(fields[first], first + 1);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::int64_t cells = cells_of_field(fields[i], i + 1);
    if (cells == count || (cells > count && allows_padding && fields[i].stride)) continue;
    throw std::length_error(
        fmt::format("the fields of for_each disagree: field {} has {} cells, and field {} has {}",
                    first + 1, count, i + 1, cells));
  }
  return count;
}

void refuse_overlap(std::span<const FieldArray> fields) {
  const auto begin = [&](std::size_t i) {
    return reinterpret_cast<std::uintptr_t>(fields[i].values);
  };
  const auto end = [&](std::size_t i) {
    return begin(i) + fields[i].length * fields[i].type.bytes;
  };
  for (std::size_t one = 0; one < fields.size(); ++one) {
    for (std::size_t other = one + 1; other < fields.size(); ++other) {
      if (!fields[one].is_output() && !fields[other].is_output()) continue;
      if (std::max(begin(one), begin(other)) >= std::min(end(one), end(other))) continue;
      throw std::invalid_argument(fmt::format(
          "fields {} and {} of for_each overlap, and one of them is written; pass the array once "
          "as inout, or write to another array",
          one + 1, other + 1));
    }
  }
}

std::shared_ptr<void> allocate_cells(const FieldArray& field, std::size_t cells) {
  if (field.type.allocate != nullptr) return field.type.allocate(cells * field.width);
  // A type's alignment divides its size, so this suits whatever type the values have.
  const std::size_t bytes = field.type.bytes;
  const std::align_val_t alignment{std::clamp<std::size_t>(bytes & -bytes, 16, 4096)};
  return {::operator new(field.cell_bytes() * cells, alignment),
          [alignment](void* room) { ::operator delete(room, alignment); }};
}

void gather_cells(const FieldArray& field, Interval cells, void* room) {
  transpose_cells(field, cells, static_cast<std::byte*>(room), true);
}

void scatter_cells(const FieldArray& field, Interval cells, const void* room) {
  transpose_cells(field, cells, static_cast<std::byte*>(const_cast<void*>(room)), false);
}

}  // namespace rivno::detail
