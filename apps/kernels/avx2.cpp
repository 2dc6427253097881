// The tuned loops for AVX2.
#include <immintrin.h>

#include "vector_kernel.hpp"

namespace kernels {

// From the GNU C library's libmvec.
__m256d libmvec_sin(__m256d x) __asm__("_ZGVdN4v_sin");

namespace {

struct Avx2 : Vectors<32> {
  static bool any(Longs mask) { return _mm256_movemask_pd(Reals(mask)) != 0; }
  static Reals sqrt(Reals x) { return _mm256_sqrt_pd(x); }
  static Reals sin(Reals x) { return libmvec_sin(x); }
};

}  // namespace

extern constinit const Kernel avx2 = vector_kernel<Avx2>("avx2");

}  // namespace kernels
