#include <algorithm>
#include <rivno/detail/cell_work.hpp>
#include <rivno/detail/typed_work.hpp>

namespace rivno::detail {

/// A result is a list of finished blocks of one other rank's cells.
class CellWork::CellExecutor final : public Executor {
 public:
  explicit CellExecutor(const CellWork& work) : work_(work) {}

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    for (const Piece& piece : batch) {
      const auto& block = piece.value.as<Block>();
      work_.apply(block);
      work_.note_finished(block);
      results.push_back(block.owner == work_.own_.owner ? Opaque{}
                                                        : Opaque::of(std::vector{block}));
    }
  }

 private:
  const CellWork& work_;
};

CellWork::CellWork(const Loop& loop, Block own)
    : Work(
          {.sized = true, .commutative = true, .lends = loop.lends, .item_bytes = loop.cell_bytes},
          {.type_name = loop.type_name, .start = Start::own_root, .thread_safe = loop.thread_safe}),
      loop_(loop),
      own_(std::move(own)) {}

Piece CellWork::root() { return piece_of(own_, own_.range.size()); }

std::unique_ptr<Executor> CellWork::open_cpu() { return std::make_unique<CellExecutor>(*this); }

std::string CellWork::name_items(const Piece& piece, Interval items) const {
  const auto& block = piece.value.as<Block>();
  const Interval cells = items.size() > 0 ? items : block.range;
  return name_cells({cells.begin + loop_.first_index, cells.end + loop_.first_index}, block.owner);
}

void CellWork::note_finished(const Block& block) const {
  if (loop_.cells_vary && block.owner == own_.owner)
    finished_end_.store(block.range.end, std::memory_order_release);
}

std::uint64_t CellWork::items_within(const Piece& piece, std::uint64_t& bytes) const {
  if (!loop_.cells_vary) return Work::items_within(piece, bytes);
  std::uint64_t written = 0;
  Writer counter(written);
  const auto bytes_before = [&](Block& block, std::int64_t end, Side side) {
    block.range = {end - 1, end};
    guarded("serialize", [&] { save(counter, block, side); });
    return std::exchange(written, 0);
  };

  Block block = piece.value.as<Block>();
  // The owner has allowed for the outputs of any cells that it has lent.
  std::uint64_t output_bytes = 0;
  if (block.owner == own_.owner) {
    constexpr std::uint64_t guessed_output_bytes = 512 << 10;
    const std::int64_t end = finished_end_.load(std::memory_order_acquire);
    Block own = own_;
    output_bytes = end > 0 ? bytes_before(own, end, Side::outputs) : guessed_output_bytes;
  }
  const Interval cells = block.range;
  std::int64_t first = cells.end;
  for (; first > cells.begin; --first) {
    const std::uint64_t needed =
        item_bytes + std::max(bytes_before(block, first, Side::inputs), output_bytes);
    if (needed > bytes) break;
    bytes -= needed;
  }
  return cells.end - first;
}

void CellWork::save_piece(Writer& writer, const Opaque& piece) const {
  const auto& block = piece.as<Block>();
  writer(block.owner, block.range);
  guarded("serialize", [&] { save(writer, block, Side::inputs); });
}

Opaque CellWork::load_piece(Reader& reader) const {
  Block block;
  reader(block.owner, block.range);
  block.cells = allocate(block.range.size());
  block.cells.first = block.range.begin;
  guarded("serialize", [&] { load(reader, block, Side::inputs); });
  // Cells that are stolen back are still as they were lent.
  if (block.owner == own_.owner) block.cells = own_.cells;
  return Opaque::of(std::move(block));
}

void CellWork::save_result(Writer& writer, const Opaque& result) const {
  const auto& blocks = result.as<std::vector<Block>>();
  writer(blocks.size());
  for (const Block& block : blocks) {
    writer(block.range);
    guarded("serialize", [&] { save(writer, block, Side::outputs); });
  }
}

// Only the owner loads a result, and straight into its cells: a member that `serialize` leaves out
// keeps its value, as it does in a cell that never left.
Opaque CellWork::load_result(Reader& reader) const {
  std::size_t count = 0;
  reader(count);
  for (Block block = own_; count > 0; --count) {
    reader(block.range);
    guarded("serialize", [&] { load(reader, block, Side::outputs); });
    note_finished(block);
  }
  return {};
}

void CellWork::divide(const Piece& piece, std::vector<Piece>& parts) const {
  const auto& block = piece.value.as<Block>();
  const auto halves = block.range.split(loop_.min_size, loop_.alignment);
  if (!halves) return;
  for (const Interval half : {halves->first, halves->second}) {
    parts.push_back(piece_of(Block{block.owner, half, block.cells}, half.size()));
  }
}

// A range of work holds the cells of one rank only, so both sides have the same owner.
Opaque CellWork::combine(Opaque left, Opaque right) const {
  std::ranges::move(right.as<std::vector<Block>>(),
                    std::back_inserter(left.as<std::vector<Block>>()));
  return left;
}

int CellWork::addressee(const Opaque& result) const {
  return result.as<std::vector<Block>>().front().owner;
}

}  // namespace rivno::detail
