// The calls behind both <rivno/rivno.h> and the Fortran module. Each returns a status.
#pragma once

#include <rivno/rivno.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "foreign_loop.hpp"

namespace rivno::detail {

struct ForeignStart {
  MPI_Comm comm;
  /// As `take_flags` gives them.
  std::vector<std::string> flags{};
  std::optional<std::vector<std::string>> own_arguments{};
};

/// `start` is called once MPI is initialised, and may throw.
int create_foreign(const std::function<ForeignStart()>& start, rivno_runtime** runtime) noexcept;
int reduce_foreign(rivno_runtime* runtime, const rivno_reduction* loop, void* total,
                   std::int64_t count, Dialect dialect) noexcept;
int for_each_foreign(rivno_runtime* runtime, const rivno_cell_loop* loop, void* cells,
                     std::int64_t count, Dialect dialect) noexcept;
int for_each_foreign(rivno_runtime* runtime, const rivno_field_loop* loop,
                     const rivno_field* fields, int count, Dialect dialect) noexcept;

}  // namespace rivno::detail
