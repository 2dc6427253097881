// Where the values of a `for_each`'s cells lie in their arrays.
#pragma once

#include <memory>
#include <rivno/detail/field.hpp>
#include <rivno/interval.hpp>
#include <span>

namespace rivno::detail {

/// How many cells the fields hold. Throws where a field's layout is wrong, or their lengths
/// disagree.
std::int64_t count_cells(std::span<const FieldArray> fields);

/// Throws where a field that is written shares memory with another.
void refuse_overlap(std::span<const FieldArray> fields);

/// Room for that many cells' values, side by side.
std::shared_ptr<void> allocate_cells(const FieldArray& field, std::size_t cells);

// These two copy between a field with a stride and such room.
void gather_cells(const FieldArray& field, Interval cells, void* room);
void scatter_cells(const FieldArray& field, Interval cells, const void* room);

}  // namespace rivno::detail
