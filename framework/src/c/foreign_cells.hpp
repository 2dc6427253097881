// `rivno_for_each`: cells whose size is known only at run time.
#pragma once

#include <rivno/rivno.h>

#include <atomic>
#include <rivno/detail/cell_work.hpp>

#include "foreign_loop.hpp"

namespace rivno::detail {

class ForeignCells final : public CellWork {
 public:
  /// Null where the arguments are good.
  static const char* objection(const rivno_cell_loop& loop, const void* cells, std::int64_t count);

  ForeignCells(const ForeignLoop& foreign, const rivno_cell_loop& loop, void* cells,
               std::int64_t count, int rank, int ranks);

  void prepare() override;

 private:
  [[nodiscard]] std::span<std::byte> bytes_of(const Block& block) const;

  [[nodiscard]] Cells allocate(std::size_t count) const override;
  void save(archive::Writer& writer, const Block& block, Side side) const override;
  void load(archive::Reader& reader, const Block& block, Side side) const override;
  void apply(const Block& block) const override;

  const ForeignLoop& foreign_;
  rivno_cell_loop loop_;
  int ranks_;
  /// A cell of another rank's has been searched for pointers after its body.
  mutable std::atomic<bool> has_searched_ = false;
};

}  // namespace rivno::detail
