#include "foreign_cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <limits>
#include <rivno/detail/addresses.hpp>
#include <rivno/detail/running_items.hpp>
#include <rivno/detail/typed_work.hpp>

namespace rivno::detail {
namespace {

// A type's alignment divides its size, so this suits whatever type the cells have.
std::shared_ptr<std::byte> room_for_cells(std::size_t cell_bytes, std::size_t count) {
  const std::align_val_t alignment{std::clamp<std::size_t>(cell_bytes & -cell_bytes, 16, 4096)};
  return {static_cast<std::byte*>(::operator new(cell_bytes * count, alignment)),
          [alignment](std::byte* room) { ::operator delete(room, alignment); }};
}

// C does not say what type a cell has. Read as a real number, a small integer is under 1e-30.
bool look_like_indices(std::span<const std::byte> cells, std::size_t cell_bytes) {
  constexpr std::size_t most_samples = 16;
  if (cell_bytes != 4 && cell_bytes != 8) return false;
  const std::uint64_t bound = cell_bytes == 4 ? 1 << 27 : std::uint64_t{1} << 48;
  const std::size_t count = cells.size() / cell_bytes;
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

/// A range of one rank's cells. Away from their owner they lie in `keep`.
struct ForeignCells::Block {
  int owner = 0;
  Interval range;
  std::byte* cells = nullptr;
  std::shared_ptr<std::byte> keep{};
};

class ForeignCells::Applier final : public Executor {
 public:
  explicit Applier(const ForeignCells& work) : work_(work) {}

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    for (const Piece& piece : batch) results.push_back(work_.apply(piece.value.as<Block>()));
  }

 private:
  const ForeignCells& work_;
};

ForeignCells::ForeignCells(const rivno_cell_loop& loop, void* cells, std::int64_t count, int rank,
                           int ranks, Dialect dialect, const TrapMask& mask)
    : ForeignWork("cell loop", loop.name, loop.thread_safe != 0, dialect, mask),
      loop_(loop),
      cells_(static_cast<std::byte*>(cells)),
      count_(count),
      rank_(rank),
      ranks_(ranks) {
  start = Start::own_root;
  mode = MergeMode::commutative;
}

const char* ForeignCells::objection() const {
  constexpr std::size_t most_bytes = std::numeric_limits<std::ptrdiff_t>::max();
  if (loop_.body == nullptr) return "its body is NULL";
  if (loop_.cell_bytes == 0) return "its cells have a size of 0 bytes";
  if (count_ < 0) return "its count of cells is negative";
  if (std::max<std::size_t>(count_, 1) > most_bytes / loop_.cell_bytes) {
    return "its cells would take more bytes than any array has";
  }
  return cells_ == nullptr && count_ > 0 ? "its cells are NULL" : nullptr;
}

void ForeignCells::set_up() {
  stamp_value(loop_.cell_bytes);
  item_bytes = 2 * loop_.cell_bytes;
  const std::span cells(cells_, count_ * loop_.cell_bytes);
  lends = loop_.cells_are_values != 0 ||
          !(dialect_.has_integer_cells || look_like_indices(cells, loop_.cell_bytes));
}

Piece ForeignCells::root() {
  if (ranks_ > 1 && lends) refuse_addresses({cells_, count_ * loop_.cell_bytes}, loop_.cell_bytes);
  return piece_of(Block{rank_, {0, count_}, cells_}, count_);
}

std::string ForeignCells::name_items(const Piece& piece, Interval items) const {
  const auto& block = piece.value.as<Block>();
  const Interval cells = items.size() > 0 ? items : block.range;
  return name_cells({cells.begin + dialect_.first_index, cells.end + dialect_.first_index},
                    block.owner);
}

std::unique_ptr<Executor> ForeignCells::open_cpu() { return std::make_unique<Applier>(*this); }

Opaque ForeignCells::apply(const Block& block) const {
  const CallbackScope scope(mask_);
  // A body may allocate a part of its cell, which would then go home as an address on this rank.
  const std::span first_cell(block.cells, loop_.cell_bytes);
  Bytes before;
  if (block.owner != rank_ && !has_searched_.exchange(true))
    before.assign(first_cell.begin(), first_cell.end());

  for_each_item(block.range, [&](std::int64_t i) {
    std::byte* const cell = block.cells + (i - block.range.begin) * loop_.cell_bytes;
    if (const int status = loop_.body(cell, loop_.data); scope.has_failed(status)) {
      const std::int64_t index = i + dialect_.first_index;
      scope.raise(label(), "in " + name_cells({index, index + 1}, block.owner), status);
    }
  });
  refuse_new_addresses(before, first_cell);
  return block.owner == rank_ ? Opaque{} : Opaque::of(Blocks{block});
}

void ForeignCells::divide(const Piece& piece, std::vector<Piece>& parts) const {
  const auto& block = piece.value.as<Block>();
  const auto halves = block.range.split();
  if (!halves) return;
  for (const Interval half : {halves->first, halves->second}) {
    std::byte* const cells = block.cells + (half.begin - block.range.begin) * loop_.cell_bytes;
    parts.push_back(piece_of(Block{block.owner, half, cells, block.keep}, half.size()));
  }
}

Opaque ForeignCells::combine(Opaque left, Opaque right) const {
  std::ranges::move(right.as<Blocks>(), std::back_inserter(left.as<Blocks>()));
  return left;
}

int ForeignCells::addressee(const Opaque& result) const {
  return result.as<Blocks>().front().owner;
}

void ForeignCells::save_piece(Writer& writer, const Opaque& piece) const {
  const auto& block = piece.as<Block>();
  writer(block.owner, block.range);
  writer.write(block.cells, block.range.size() * loop_.cell_bytes);
}

Opaque ForeignCells::load_piece(Reader& reader) const {
  Block block;
  reader(block.owner, block.range);
  const auto bytes = reader.take(block.range.size() * loop_.cell_bytes);
  if (block.owner == rank_) {
    // Cells that are stolen back are still as they were lent.
    block.cells = cells_ + block.range.begin * loop_.cell_bytes;
  } else {
    block.keep = room_for_cells(loop_.cell_bytes, block.range.size());
    block.cells = block.keep.get();
    std::ranges::copy(bytes, block.cells);
  }
  return Opaque::of(std::move(block));
}

void ForeignCells::save_result(Writer& writer, const Opaque& result) const {
  writer(result.as<Blocks>().size());
  for (const Block& block : result.as<Blocks>()) {
    writer(block.range);
    writer.write(block.cells, block.range.size() * loop_.cell_bytes);
  }
}

// Only the owner loads a result, and straight into its cells.
Opaque ForeignCells::load_result(Reader& reader) const {
  std::size_t blocks = 0;
  reader(blocks);
  for (Interval range; blocks > 0; --blocks) {
    reader(range);
    reader.read(cells_ + range.begin * loop_.cell_bytes, range.size() * loop_.cell_bytes);
  }
  return {};
}

}  // namespace rivno::detail
