// The tuned loops for SSE2, which every x86-64 processor has.
#include <immintrin.h>

#include "vector_kernel.hpp"

namespace kernels {

// From the GNU C library's libmvec.
__m128d libmvec_sin(__m128d x) __asm__("_ZGVbN2v_sin");

namespace {

struct Sse2 : Vectors<16> {
  static bool any(Longs mask) { return _mm_movemask_pd(Reals(mask)) != 0; }
  static Reals sqrt(Reals x) { return _mm_sqrt_pd(x); }
  static Reals sin(Reals x) { return libmvec_sin(x); }
};

}  // namespace

extern constinit const Kernel sse2 = vector_kernel<Sse2>("sse2");

}  // namespace kernels
