// `for_each` as work for the runtime, in C++, C or Fortran. A piece points at its cells, and takes
// a copy of their inputs along when it is lent. Finished outputs go straight back to their owner.
#pragma once

#include <atomic>
#include <memory>
#include <rivno/detail/field.hpp>
#include <rivno/detail/work.hpp>
#include <vector>

namespace rivno::detail {

/// Consecutive cells of one rank's, each with its values side by side.
struct CellSlice {
  int owner = 0;
  Interval range;
  /// For each field, the first cell's values.
  std::span<void* const> values;
};

/// One worker's loop over the program's function.
class CellBody {
 public:
  virtual ~CellBody() = default;
  virtual void apply(const CellSlice& slice) = 0;
};

class CellWork : public Work, private Delivery {
 public:
  Piece root() final;
  std::unique_ptr<Executor> open_cpu() final;
  Delivery* delivery() final { return this; }
  void write_name(FixedText& name, const Piece& piece, Interval items) const final;
  std::uint64_t items_within(const Piece& piece, std::uint64_t& bytes) const final;

  void save_piece(archive::Writer& writer, const Opaque& piece) const final;
  Opaque load_piece(archive::Reader& reader) const final;
  void save_result(archive::Writer& writer, const Opaque& result) const final;
  Opaque load_result(archive::Reader& reader) const final;

 protected:
  struct Loop {
    const char* type_name = "";
    int rank = 0;
    int ranks = 1;
    bool thread_safe = true;
    bool cells_are_values = false;
    /// The second of two fields gets what the function returns for the first. It then needs no
    /// reset, and may be the same array.
    bool assigns_output = false;
    std::uint64_t min_size = 1;
    std::uint64_t alignment = 1;
    /// What messages call the first cell.
    int first_index = 0;
  };

  /// The caller keeps `fields`, which are this rank's. It is `root` that refuses bad ones.
  CellWork(const Loop& loop, std::span<const FieldArray> fields);

  [[nodiscard]] std::span<const FieldArray> fields() const { return fields_; }
  [[nodiscard]] int rank() const { return loop_.rank; }

 private:
  class CellExecutor;
  struct Block;
  enum class Side : std::uint8_t { inputs, outputs };

  /// Called once by each worker, on its own thread.
  [[nodiscard]] virtual std::unique_ptr<CellBody> open_body() const = 0;

  void divide(const Piece& piece, std::vector<Piece>& parts) const final;
  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const final;
  [[nodiscard]] int addressee(const Opaque& result) const final;

  /// Null where a cell's values do not lie side by side.
  [[nodiscard]] void* values_of(const Block& block, std::size_t field) const;
  void save(archive::Writer& writer, const Block& block, Side side) const;
  void load(archive::Reader& reader, const Block& block, Side side) const;
  void note_finished(const Block& block) const;

  Loop loop_;
  std::span<const FieldArray> fields_;
  /// Cells may own memory, which travels too.
  bool cells_vary_;
  /// One past an own cell that was finished lately, which shows how large outputs are; or 0.
  mutable std::atomic<std::int64_t> finished_end_ = 0;
};

}  // namespace rivno::detail
