// `rivno_for_each` as work for the runtime: cells whose size is known only at run time.
#pragma once

#include <rivno/rivno.h>

#include "foreign_work.hpp"

namespace rivno::detail {

class ForeignCells final : public ForeignWork, private Delivery {
 public:
  ForeignCells(const rivno_cell_loop& loop, void* cells, std::int64_t count, int rank, int ranks,
               Dialect dialect, const TrapMask& mask);

  Piece root() override;
  std::unique_ptr<Executor> open_cpu() override;
  Delivery* delivery() override { return this; }
  [[nodiscard]] std::string name_items(const Piece& piece, Interval items) const override;

  void save_piece(archive::Writer& writer, const Opaque& piece) const override;
  Opaque load_piece(archive::Reader& reader) const override;
  void save_result(archive::Writer& writer, const Opaque& result) const override;
  Opaque load_result(archive::Reader& reader) const override;

 private:
  struct Block;
  /// A result: finished cells of one other rank, on their way home.
  using Blocks = std::vector<Block>;
  class Applier;

  [[nodiscard]] const char* objection() const override;
  void set_up() override;
  void divide(const Piece& piece, std::vector<Piece>& parts) const override;
  [[nodiscard]] Opaque combine(Opaque left, Opaque right) const override;
  [[nodiscard]] int addressee(const Opaque& result) const override;
  [[nodiscard]] Opaque apply(const Block& block) const;

  rivno_cell_loop loop_;
  std::byte* cells_;
  std::int64_t count_;
  int rank_;
  int ranks_;
  /// A cell of another rank's has been searched for pointers after its body.
  mutable std::atomic<bool> has_searched_ = false;
};

}  // namespace rivno::detail
