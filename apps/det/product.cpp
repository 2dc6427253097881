#include "product.hpp"

namespace det {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays): a template's argument loses the vector's attributes.

/// Works on tiles of C, three vectors high, whose sums fill the registers.
template <std::size_t Bytes, int TileColumns>
struct Tiles {
  using Vector [[gnu::vector_size(Bytes), gnu::may_alias]] = double;
  static constexpr int vectors = 3;
  static constexpr std::int64_t rows = vectors * Bytes / sizeof(double);
  static_assert(strip_rows % rows == 0);

  template <int Columns>
  static void tile(const Product& product, const Vector* strip, std::int64_t row,
                   std::int64_t column) {
    const double* const b = product.b + column * most_terms;
    double* const c = product.c + column * product.length + row;
    const std::int64_t length = product.length;
    for (int j = 0; j < Columns; ++j) {
      for (int i = 0; i < rows; i += 8) __builtin_prefetch(c + j * length + i, 1);
    }
    Vector sums[Columns][vectors]{};
    for (std::int64_t k = 0; k < product.depth; ++k) {
#pragma GCC unroll 8
      for (int j = 0; j < Columns; ++j) {
#pragma GCC unroll 3
        for (int v = 0; v < vectors; ++v)
          sums[j][v] += strip[k * vectors + v] * b[j * most_terms + k];
      }
    }
    const Field field = product.field;
#pragma GCC unroll 8
    for (int j = 0; j < Columns; ++j) {
#pragma GCC unroll 3
      for (int v = 0; v < vectors; ++v) {
        Vector& out = reinterpret_cast<Vector*>(c + j * length)[v];
        Vector difference = out - sums[j][v];
        field.reduce(difference);
        out = difference;
      }
    }
  }

  static void subtract(const Product& product) {
    // A's rows for one tile, gathered so that they stay in the L1 cache.
    Vector strip[most_terms * vectors];
    for (std::int64_t row = product.first_row / rows * rows; row < product.length; row += rows) {
      for (std::int64_t k = 0; k < product.depth; ++k) {
        const double* const a = product.a + k * product.length + row;
        for (int v = 0; v < vectors; ++v) {
          strip[k * vectors + v] = reinterpret_cast<const Vector*>(a)[v];
        }
      }
      std::int64_t column = 0;
      for (; column + TileColumns <= product.width; column += TileColumns) {
        tile<TileColumns>(product, strip, row, column);
      }
      for (; column < product.width; ++column) tile<1>(product, strip, row, column);
    }
  }
};

// NOLINTEND(modernize-avoid-c-arrays)

#ifdef __x86_64__
[[gnu::target("avx2,fma"), gnu::flatten]] void subtract_with_avx2(const Product& product) {
  Tiles<32, 4>::subtract(product);
}
[[gnu::target("avx512f,fma"), gnu::flatten]] void subtract_with_avx512(const Product& product) {
  Tiles<64, 8>::subtract(product);
}
#endif

}  // namespace

std::vector<SubtractProduct> product_kernels() {
  std::vector<SubtractProduct> found{Tiles<16, 4>::subtract};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    found.push_back(subtract_with_avx2);
  }
  if (__builtin_cpu_supports("avx512f")) found.push_back(subtract_with_avx512);
#endif
  return found;
}

}  // namespace det
