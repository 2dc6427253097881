// The tuned loops for AVX-512.
#include <immintrin.h>

#include "vector_kernel.hpp"

namespace kernels {

// From the GNU C library's libmvec.
__m512d libmvec_sin(__m512d x) __asm__("_ZGVeN8v_sin");

namespace {

struct Avx512 : Vectors<64> {
  static bool any(Longs mask) { return _mm512_movepi64_mask(__m512i(mask)) != 0; }
  // The unmasked form trips GCC 12's warning about uninitialised values.
  static Reals sqrt(Reals x) { return _mm512_maskz_sqrt_pd(0xff, x); }
  static Reals sin(Reals x) { return libmvec_sin(x); }
};

}  // namespace

extern constinit const Kernel avx512 = vector_kernel<Avx512>("avx512");

}  // namespace kernels
