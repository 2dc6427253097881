// `rivno_for_each` and `rivno_for_each_fields`: cells whose size is known only at run time.
#pragma once

#include <rivno/rivno.h>

#include <atomic>
#include <rivno/detail/cell_work.hpp>
#include <vector>

#include "foreign_loop.hpp"

namespace rivno::detail {

// These two give null where the arguments are good.
const char* objection_to_cells(const rivno_cell_loop& loop, const void* cells, std::int64_t count);
const char* objection_to_fields(const rivno_field_loop& loop, const rivno_field* fields, int count);

/// Empty where the loop has an objection.
std::vector<FieldArray> arrays_of(const ForeignLoop& foreign, const rivno_field* fields, int count);

class ForeignCells final : public CellWork {
 public:
  ForeignCells(const ForeignLoop& foreign, const rivno_field_loop& loop,
               std::span<const FieldArray> fields, int rank, int ranks);

  void prepare() override { foreign_.check_arguments(); }

 private:
  class Body;

  [[nodiscard]] std::unique_ptr<CellBody> open_body() const override;

  const ForeignLoop& foreign_;
  rivno_field_loop loop_;
  /// A cell of another rank's has been searched for pointers after its body.
  mutable std::atomic<bool> has_searched_ = false;
};

}  // namespace rivno::detail
