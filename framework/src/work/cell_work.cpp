#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <rivno/detail/cell_work.hpp>
#include <rivno/detail/typed_work.hpp>

#include "addresses.hpp"
#include "field_layout.hpp"

namespace rivno::detail {
namespace {

ProblemTraits traits_of_cells(std::span<const FieldArray> fields, bool cells_are_values) {
  std::uint64_t bytes = 0;
  bool has_integers = false;
  for (const FieldArray& field : fields) {
    bytes += field.cell_bytes() * (field.access == Access::update ? 2 : 1);
    has_integers |= field.is_input() && field.type.is_integer;
  }
  return {.sized = true,
          .commutative = true,
          .lends = cells_are_values || !has_integers,
          .item_bytes = bytes};
}

}  // namespace

/// A range of one rank's cells.
struct CellWork::Block {
  /// A thief's copy of some cells, which begins with their owner's cell `first`.
  struct Copy {
    std::int64_t first = 0;
    std::vector<std::shared_ptr<void>> fields;
  };

  int owner = 0;
  Interval range;
  /// Null on the owner.
  std::shared_ptr<const Copy> copy{};
};

/// A result is a list of finished blocks of one other rank's cells.
class CellWork::CellExecutor final : public Executor {
 public:
  explicit CellExecutor(const CellWork& work)
      : work_(work), body_(work.open_body()), values_(work.fields_.size()) {
    // What is gathered or reset is still in the cache when the function gets it.
    constexpr std::uint64_t slice_bytes = 16 << 10;
    if (std::ranges::any_of(work.fields_,
                            [&](auto& field) { return field.stride || resets(field); }))
      slice_cells_ = std::max<std::uint64_t>(slice_bytes / work.item_bytes, 1);
  }

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    for (const Piece& piece : batch) {
      const auto& block = piece.value.as<Block>();
      for (Block slice = block; slice.range.begin < block.range.end;
           slice.range.begin = slice.range.end) {
        slice.range.end =
            slice.range.begin + std::min(slice_cells_, block.range.end - slice.range.begin);
        apply(slice);
      }
      work_.note_finished(block);
      results.push_back(block.copy ? Opaque::of(std::vector{block}) : Opaque{});
    }
  }

 private:
  // An output that the function leaves alone must end the same on its owner as on a thief.
  [[nodiscard]] bool resets(const FieldArray& field) const {
    return !field.is_input() && !work_.loop_.assigns_output;
  }

  void apply(const Block& slice) {
    for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = prepare(slice, i);
    try {
      body_->apply({slice.owner, slice.range, values_});
    } catch (...) {
      // Otherwise a finished cell would have changed in some of its fields only.
      scatter(slice);
      throw;
    }
    scatter(slice);
  }

  void* prepare(const Block& slice, std::size_t i) {
    const FieldArray& field = work_.fields_[i];
    void* values = work_.values_of(slice, i);
    if (values == nullptr) {
      gathered_.resize(values_.size());
      if (!gathered_[i]) gathered_[i] = allocate_cells(field, slice_cells_);
      values = gathered_[i].get();
      if (field.is_input()) gather_cells(field, slice.range, values);
    }
    if (resets(field) && field.type.reset != nullptr) {
      field.type.reset(values, slice.range.size() * field.width);
    } else if (resets(field)) {
      std::memset(values, 0, slice.range.size() * field.cell_bytes());
    }
    return values;
  }

  void scatter(const Block& slice) const {
    for (std::size_t i = 0; i < gathered_.size() && !slice.copy; ++i) {
      if (gathered_[i] && work_.fields_[i].is_output())
        scatter_cells(work_.fields_[i], slice.range, gathered_[i].get());
    }
  }

  const CellWork& work_;
  std::unique_ptr<CellBody> body_;
  std::int64_t slice_cells_ = INT64_MAX;
  std::vector<void*> values_;
  /// For each field with a stride, room for one slice.
  std::vector<std::shared_ptr<void>> gathered_;
};

CellWork::CellWork(const Loop& loop, std::span<const FieldArray> fields)
    : Work(
          traits_of_cells(fields, loop.cells_are_values),
          {.type_name = loop.type_name, .start = Start::own_root, .thread_safe = loop.thread_safe}),
      loop_(loop),
      fields_(fields),
      cells_vary_(std::ranges::any_of(fields, &ValueType::varies_in_size, &FieldArray::type)) {
  for (const FieldArray& field : fields) {
    stamp_value(std::array<std::uint64_t, 3>{field.type.bytes, std::uint64_t(field.width),
                                             std::uint64_t(field.access)});
  }
}

Piece CellWork::root() {
  if (loop_.assigns_output && fields_[0].length != fields_[1].length) {
    throw std::length_error(
        fmt::format("for_each got {} inputs and {} outputs", fields_[0].length, fields_[1].length));
  }
  const std::int64_t count = count_cells(fields_);
  if (!loop_.assigns_output) refuse_overlap(fields_);
  for (const FieldArray& field : fields_) {
    if (loop_.ranks == 1 || !lends) break;
    const ValueType& type = field.type;
    if (type.require_no_pointer != nullptr) type.require_no_pointer();
    if (type.may_hide_pointer && field.is_input())
      refuse_addresses({static_cast<std::byte*>(field.values), field.length * type.bytes},
                       type.bytes);
  }
  return piece_of(Block{loop_.rank, {0, count}}, count);
}

std::unique_ptr<Executor> CellWork::open_cpu() { return std::make_unique<CellExecutor>(*this); }

void CellWork::write_name(FixedText& name, const Piece& piece, Interval items) const {
  const auto& block = piece.value.as<Block>();
  const Interval cells = items.size() > 0 ? items : block.range;
  write_cells(name, {cells.begin + loop_.first_index, cells.end + loop_.first_index}, block.owner);
}

void* CellWork::values_of(const Block& block, std::size_t field) const {
  const FieldArray& array = fields_[field];
  if (!block.copy && array.stride) return nullptr;
  void* const values = block.copy ? block.copy->fields[field].get() : array.values;
  const std::int64_t place = block.range.begin - (block.copy ? block.copy->first : 0);
  return static_cast<std::byte*>(values) + place * array.cell_bytes();
}

void CellWork::save(Writer& writer, const Block& block, Side side) const {
  for (std::size_t i = 0; i < fields_.size() && block.range.size() > 0; ++i) {
    const FieldArray& field = fields_[i];
    if (!(side == Side::inputs ? field.is_input() : field.is_output())) continue;
    const void* values = values_of(block, i);
    std::shared_ptr<void> gathered;
    if (values == nullptr) {
      gathered = allocate_cells(field, block.range.size());
      gather_cells(field, block.range, gathered.get());
      values = gathered.get();
    }
    field.type.save != nullptr ? field.type.save(writer, values, block.range.size() * field.width)
                               : writer.write(values, block.range.size() * field.cell_bytes());
  }
}

void CellWork::load(Reader& reader, const Block& block, Side side) const {
  for (std::size_t i = 0; i < fields_.size() && block.range.size() > 0; ++i) {
    const FieldArray& field = fields_[i];
    if (!(side == Side::inputs ? field.is_input() : field.is_output())) continue;
    const std::size_t bytes = block.range.size() * field.cell_bytes();
    void* const values = values_of(block, i);
    if (field.type.load == nullptr) {
      values != nullptr ? reader.read(values, bytes)
                        : scatter_cells(field, block.range, reader.take(bytes).data());
    } else if (values != nullptr) {
      field.type.load(reader, values, block.range.size() * field.width);
    } else {
      const std::shared_ptr<void> gathered = allocate_cells(field, block.range.size());
      gather_cells(field, block.range, gathered.get());
      field.type.load(reader, gathered.get(), block.range.size() * field.width);
      scatter_cells(field, block.range, gathered.get());
    }
  }
}

void CellWork::note_finished(const Block& block) const {
  if (cells_vary_ && !block.copy) finished_end_.store(block.range.end, std::memory_order_release);
}

std::uint64_t CellWork::items_within(const Piece& piece, std::uint64_t& bytes) const {
  if (!cells_vary_) return Work::items_within(piece, bytes);
  std::uint64_t written = 0;
  Writer counter(written);
  Block block = piece.value.as<Block>();
  const Interval cells = block.range;
  const auto bytes_before = [&](std::int64_t end, Side side) {
    block.range = {end - 1, end};
    guarded("serialize", [&] { save(counter, block, side); });
    return std::exchange(written, 0);
  };

  // The owner has allowed for the outputs of any cells that it has lent.
  std::uint64_t output_bytes = 0;
  if (!block.copy) {
    constexpr std::uint64_t guessed_output_bytes = 512 << 10;
    const std::int64_t end = finished_end_.load(std::memory_order_acquire);
    output_bytes = end > 0 ? bytes_before(end, Side::outputs) : guessed_output_bytes;
  }
  std::int64_t first = cells.end;
  for (; first > cells.begin; --first) {
    const std::uint64_t needed =
        item_bytes + std::max(bytes_before(first, Side::inputs), output_bytes);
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
  Block::Copy copy{block.range.begin, {}};
  for (const FieldArray& field : fields_)
    copy.fields.push_back(allocate_cells(field, block.range.size()));
  block.copy = std::make_shared<const Block::Copy>(std::move(copy));
  guarded("serialize", [&] { load(reader, block, Side::inputs); });
  // Cells that are stolen back are still as they were lent.
  if (block.owner == loop_.rank) block.copy = nullptr;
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
  for (Block block{loop_.rank, {}}; count > 0; --count) {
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
    parts.push_back(piece_of(Block{block.owner, half, block.copy}, half.size()));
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
