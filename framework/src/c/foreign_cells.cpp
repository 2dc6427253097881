#include "foreign_cells.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <rivno/detail/addresses.hpp>
#include <rivno/detail/running_items.hpp>
#include <rivno/detail/typed_work.hpp>

namespace rivno::detail {
namespace {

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

const char* ForeignCells::objection(const rivno_cell_loop& loop, const void* cells,
                                    std::int64_t count) {
  constexpr std::size_t most_bytes = std::numeric_limits<std::ptrdiff_t>::max();
  if (loop.body == nullptr) return "its body is NULL";
  if (loop.cell_bytes == 0) return "its cells have a size of 0 bytes";
  if (count < 0) return "its count of cells is negative";
  if (std::max<std::size_t>(count, 1) > most_bytes / loop.cell_bytes) {
    return "its cells would take more bytes than any array has";
  }
  return cells == nullptr && count > 0 ? "its cells are NULL" : nullptr;
}

ForeignCells::ForeignCells(const ForeignLoop& foreign, const rivno_cell_loop& loop, void* cells,
                           std::int64_t count, int rank, int ranks)
    : CellWork(
          {.type_name = foreign.label.c_str(),
           .thread_safe = loop.thread_safe != 0,
           .lends = loop.cells_are_values != 0 || foreign.objection != nullptr ||
                    !(foreign.dialect.has_integer_cells ||
                      look_like_indices(static_cast<std::byte*>(cells), count, loop.cell_bytes)),
           .cell_bytes = 2 * loop.cell_bytes,
           .first_index = foreign.dialect.first_index},
          {rank, {0, count}, {cells}}),
      foreign_(foreign),
      loop_(loop),
      ranks_(ranks) {
  stamp(std::as_bytes(std::span(foreign.label)));
  stamp_value(std::array<std::size_t, 2>{thread_safe, loop.cell_bytes});
}

void ForeignCells::prepare() {
  foreign_.check_arguments();
  if (ranks_ > 1 && lends) refuse_addresses(bytes_of(root().value.as<Block>()), loop_.cell_bytes);
}

std::span<std::byte> ForeignCells::bytes_of(const Block& block) const {
  auto* const first = static_cast<std::byte*>(const_cast<void*>(block.cells.inputs));
  return {first + block.offset() * loop_.cell_bytes, block.range.size() * loop_.cell_bytes};
}

// A type's alignment divides its size, so this suits whatever type the cells have.
CellWork::Cells ForeignCells::allocate(std::size_t count) const {
  const std::size_t bytes = loop_.cell_bytes;
  const std::align_val_t alignment{std::clamp<std::size_t>(bytes & -bytes, 16, 4096)};
  const std::shared_ptr<void> memory(
      ::operator new(bytes * count, alignment),
      [alignment](void* room) { ::operator delete(room, alignment); });
  return {memory.get(), nullptr, memory};
}

void ForeignCells::save(Writer& writer, const Block& block, Side /*side*/) const {
  writer.write(bytes_of(block).data(), bytes_of(block).size());
}

void ForeignCells::load(Reader& reader, const Block& block, Side /*side*/) const {
  reader.read(bytes_of(block).data(), bytes_of(block).size());
}

void ForeignCells::apply(const Block& block) const {
  const CallbackScope scope(foreign_.mask);
  std::byte* const cells = bytes_of(block).data();
  // A body may allocate a part of its cell, which would then go back to its owner as an address on
  // this rank.
  Bytes before;
  if (block.cells.memory && !has_searched_.exchange(true))
    before.assign(cells, cells + loop_.cell_bytes);
  for_each_item(block.range, [&](std::int64_t i) {
    std::byte* const cell = cells + (i - block.range.begin) * loop_.cell_bytes;
    if (const int status = loop_.body(cell, loop_.data); scope.has_failed(status)) {
      const std::int64_t index = i + foreign_.dialect.first_index;
      scope.raise(foreign_.label, "in " + name_cells({index, index + 1}, block.owner), status);
    }
  });
  refuse_new_addresses(before, {cells, before.size()});
}

}  // namespace rivno::detail
