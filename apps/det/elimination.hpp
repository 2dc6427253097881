// A determinant modulo one prime, on the CPU.
//
// Column operations turn a panel of columns into the identity above some M. The rest of the matrix
// then loses M times its own top rows, and is a smaller problem. A panel is done in the same way,
// by halves, so nearly all the work is matrix products and there is no triangular solve.
#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <rivno/interval.hpp>

#include "entries.hpp"
#include "product.hpp"

namespace det {

/// Keeps its memory from one prime to the next.
class Elimination {
 public:
  explicit Elimination(SubtractProduct subtract = product_kernels().back()) : subtract_(subtract) {}

  /// The prime is below `prime_limit`.
  std::uint32_t determinant(const Entries& entries, std::uint32_t prime);

 private:
  double* column(std::int64_t index) { return &matrix_[index * length_]; }
  void load(const Entries& entries);
  /// These two return false if the matrix is singular.
  bool reduce_panel(rivno::Interval panel);
  bool take_pivot(std::int64_t index);
  /// Clears the rows that cross the `reduced` columns, in the `others`.
  void eliminate(rivno::Interval reduced, rivno::Interval others);

  SubtractProduct subtract_;
  Field field_{prime_limit};
  std::int64_t side_ = 0;
  std::int64_t length_ = 0;
  /// Earlier columns are finished.
  std::int64_t first_column_ = 0;
  double determinant_ = 1;
  std::vector<double, boost::alignment::aligned_allocator<double, 64>> matrix_;
  std::vector<double> top_rows_;
};

}  // namespace det
