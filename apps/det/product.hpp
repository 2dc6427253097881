// The loop in which an elimination on the CPU spends its time: C -= A B, modulo a prime.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "field.hpp"

namespace det {

/// Columns are aligned to 64 bytes, and their length is a multiple of this.
inline constexpr std::int64_t strip_rows = 24;

struct Product {
  Field field;
  /// `depth` columns, at most `most_terms`.
  const double* a;
  /// `width` columns of `depth` rows, `most_terms` apart.
  const double* b;
  /// `width` columns.
  double* c;
  std::int64_t depth;
  std::int64_t width;
  /// The length of a column of A or C.
  std::int64_t length;
  /// Earlier rows of C are of no interest, and some are overwritten.
  std::int64_t first_row;
};

using SubtractProduct = void (*)(const Product&);

/// Those that this processor can run, from the narrowest vectors to the widest.
std::vector<SubtractProduct> product_kernels();

}  // namespace det
