#include "foreign_cells.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <rivno/detail/running_items.hpp>
#include <rivno/detail/typed_work.hpp>

#include "work/addresses.hpp"

namespace rivno::detail {
namespace {

constexpr std::size_t most_array_bytes = std::numeric_limits<std::ptrdiff_t>::max();

// C does not say what type a cell has. Read as a real number, a small integer is under 1e-30.
bool look_like_indices(const std::byte* cells, std::size_t count, std::size_t cell_bytes) {
  constexpr std::size_t most_samples = 16;
  if (cell_bytes != 4 && cell_bytes != 8) return false;
  const std::uint64_t bound = cell_bytes == 4 ? 1 << 27 : std::uint64_t{1} << 48;
  const std::size_t samples = std::min(count, most_samples);
  std::uint64_t largest = 0;
  for (std::size_t i = 0; i < samples; ++i) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &cells[count * i / samples * cell_bytes], cell_bytes);
    // -1 often stands for no index.
    if (bits != UINT64_MAX >> (64 - 8 * cell_bytes)) largest = std::max(largest, bits);
  }
  return largest > 0 && largest < bound;
}

}  // namespace

const char* objection_to_cells(const rivno_cell_loop& loop, const void* cells, std::int64_t count) {
  if (loop.body == nullptr) return "its body is NULL";
  if (loop.cell_bytes == 0) return "its cells have a size of 0 bytes";
  if (count < 0) return "its count of cells is negative";
  if (std::max<std::size_t>(count, 1) > most_array_bytes / loop.cell_bytes) {
    return "its cells would take more bytes than any array has";
  }
  return cells == nullptr && count > 0 ? "its cells are NULL" : nullptr;
}

const char* objection_to_fields(const rivno_field_loop& loop, const rivno_field* fields,
                                int count) {
  if (loop.body == nullptr) return "its body is NULL";
  if (fields == nullptr || count < 1) return "it has no fields";
  for (const rivno_field& field : std::span(fields, count)) {
    if (field.access < RIVNO_IN || field.access > RIVNO_INOUT)
      return "a field's access is none of RIVNO_IN, RIVNO_OUT and RIVNO_INOUT";
    if (field.value_bytes == 0) return "a field's values have a size of 0 bytes";
    if (field.length < 0) return "a field's length is negative";
    if (std::max<std::size_t>(field.length, 1) > most_array_bytes / field.value_bytes)
      return "a field would take more bytes than any array has";
    if (field.values == nullptr && field.length > 0) return "a field's values are NULL";
  }
  return nullptr;
}

std::vector<FieldArray> arrays_of(const ForeignLoop& foreign, const rivno_field* fields,
                                  int count) {
  if (foreign.objection != nullptr) return {};
  std::vector<FieldArray> arrays;
  for (const rivno_field& field : std::span(fields, count)) {
    const bool is_integer = foreign.dialect.has_integer_cells ||
                            look_like_indices(static_cast<const std::byte*>(field.values),
                                              field.length, field.value_bytes);
    arrays.push_back(
        {.type = {.bytes = field.value_bytes, .is_integer = is_integer, .may_hide_pointer = true},
         .access = field.access == RIVNO_IN    ? Access::read
                   : field.access == RIVNO_OUT ? Access::write
                                               : Access::update,
         .values = const_cast<void*>(field.values),
         .length = field.length,
         .width = field.width == 0 ? 1 : field.width,
         .stride = field.stride == 0 ? std::nullopt : std::optional(field.stride)});
  }
  return arrays;
}

class ForeignCells::Body final : public CellBody {
 public:
  explicit Body(const ForeignCells& work)
      : work_(work), fields_(work.fields()), cell_(fields_.size()) {}

  void apply(const CellSlice& slice) override {
    const ForeignLoop& foreign = work_.foreign_;
    const CallbackScope scope(foreign.mask);
    const auto first_cell = [&](std::size_t field) {
      return std::span(static_cast<std::byte*>(slice.values[field]), fields_[field].cell_bytes());
    };
    // A body may allocate a part of its cell, which would then go back to its owner as an address
    // on this rank.
    std::vector<Bytes> before;
    if (slice.owner != work_.rank() && !work_.has_searched_.exchange(true)) {
      for (std::size_t j = 0; j < fields_.size(); ++j)
        before.emplace_back(first_cell(j).begin(), first_cell(j).end());
    }
    for_each_item(slice.range, [&](std::int64_t i) {
      for (std::size_t j = 0; j < fields_.size(); ++j)
        cell_[j] = first_cell(j).data() + (i - slice.range.begin) * fields_[j].cell_bytes();
      if (const int status = work_.loop_.body(cell_.data(), work_.loop_.data);
          scope.has_failed(status)) {
        const std::int64_t index = i + foreign.dialect.first_index;
        scope.raise(foreign.label, "in " + name_cells({index, index + 1}, slice.owner), status);
      }
    });
    for (std::size_t j = 0; j < before.size(); ++j) refuse_new_addresses(before[j], first_cell(j));
  }

 private:
  const ForeignCells& work_;
  std::span<const FieldArray> fields_;
  std::vector<void*> cell_;
};

ForeignCells::ForeignCells(const ForeignLoop& foreign, const rivno_field_loop& loop,
                           std::span<const FieldArray> fields, int rank, int ranks)
    : CellWork({.type_name = foreign.label.c_str(),
                .rank = rank,
                .ranks = ranks,
                .thread_safe = loop.thread_safe != 0,
                .cells_are_values = loop.cells_are_values != 0,
                .first_index = foreign.dialect.first_index},
               fields),
      foreign_(foreign),
      loop_(loop) {
  stamp(std::as_bytes(std::span(foreign.label)));
  stamp_value(thread_safe);
}

std::unique_ptr<CellBody> ForeignCells::open_body() const { return std::make_unique<Body>(*this); }

}  // namespace rivno::detail
