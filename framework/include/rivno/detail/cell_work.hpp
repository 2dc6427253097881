// `for_each` as work for the runtime, in C++, C or Fortran. A piece points at its cells, and takes
// a copy along when it is lent. Finished cells go straight back to their owner.
#pragma once

#include <atomic>
#include <memory>
#include <rivno/detail/work.hpp>

namespace rivno::detail {

class CellWork : public Work, private Delivery {
 public:
  Piece root() override;
  std::unique_ptr<Executor> open_cpu() final;
  Delivery* delivery() final { return this; }
  [[nodiscard]] std::string name_items(const Piece& piece, Interval items) const final;
  std::uint64_t items_within(const Piece& piece, std::uint64_t& bytes) const final;

  void save_piece(archive::Writer& writer, const Opaque& piece) const final;
  Opaque load_piece(archive::Reader& reader) const final;
  void save_result(archive::Writer& writer, const Opaque& result) const final;
  Opaque load_result(archive::Reader& reader) const final;

 protected:
  struct Loop {
    const char* type_name = "";
    bool thread_safe = true;
    bool lends = true;
    /// What travels with a cell, there and back.
    std::uint64_t cell_bytes = 0;
    /// Cells may own memory, which travels too.
    bool cells_vary = false;
    std::uint64_t min_size = 1;
    std::uint64_t alignment = 1;
    /// What messages call the first cell.
    int first_index = 0;
  };
  /// The program's arrays, or a thief's copy of a part of them.
  struct Cells {
    const void* inputs = nullptr;
    /// Null where cells change in place.
    void* outputs = nullptr;
    /// Of a copy, which begins with its owner's cell `first`.
    std::shared_ptr<void> memory{};
    std::int64_t first = 0;
  };
  /// A range of one rank's cells.
  struct Block {
    [[nodiscard]] std::int64_t offset() const { return range.begin - cells.first; }

    int owner = 0;
    Interval range;
    Cells cells;
  };
  enum class Side : std::uint8_t { inputs, outputs };

  /// `own` is all of this rank's cells.
  CellWork(const Loop& loop, Block own);

 private:
  class CellExecutor;

  [[nodiscard]] virtual Cells allocate(std::size_t count) const = 0;
  virtual void save(archive::Writer& writer, const Block& block, Side side) const = 0;
  virtual void load(archive::Reader& reader, const Block& block, Side side) const = 0;
  virtual void apply(const Block& block) const = 0;

  void divide(const Piece& piece, std::vector<Piece>& parts) const final;
  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const final;
  [[nodiscard]] int addressee(const Opaque& result) const final;

  void note_finished(const Block& block) const;

  Loop loop_;
  Block own_;
  /// One past an own cell that was finished lately, which shows how large outputs are; or 0.
  mutable std::atomic<std::int64_t> finished_end_ = 0;
};

}  // namespace rivno::detail
