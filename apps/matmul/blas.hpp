// C = A B on views, by OpenBLAS and by cuBLAS.
#pragma once

#include <cblas.h>

#include <rivno/gpu.hpp>

#ifdef RIVNO_HAS_CUBLAS
#include <cublas_v2.h>

#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#endif

namespace matmul {

using In = rivno::View<const double, 2>;
using Out = rivno::View<double, 2>;

inline void multiply(In a, In b, Out c) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, int(c.rows().size()),
              int(c.columns().size()), int(a.columns().size()), 1, a.data(), int(a.stride()),
              b.data(), int(b.stride()), 0, c.data(), int(c.stride()));
}

#ifdef RIVNO_HAS_CUBLAS
/// Safe for all threads.
class Cublas {
 public:
  // cuBLAS takes matrices in column-major order, so it is given the transposed product.
  void multiply(In a, In b, Out c, rivno::gpu::Stream& stream) {
    const double one = 1;
    const double zero = 0;
    check(cublasDgemm(handle_for(stream), CUBLAS_OP_N, CUBLAS_OP_N, int(c.columns().size()),
                      int(c.rows().size()), int(a.columns().size()), &one, b.data(),
                      int(b.stride()), a.data(), int(a.stride()), &zero, c.data(),
                      int(c.stride())));
  }

 private:
  static void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
  }

  cublasHandle_t handle_for(rivno::gpu::Stream& stream) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<cublasContext>& kept = handles_[&stream];
    if (!kept) {
      cublasHandle_t handle = nullptr;
      check(cublasCreate(&handle));
      kept = {handle, cublasDestroy};
      check(cublasSetStream(handle, stream.handle()));
    }
    return kept.get();
  }

  std::mutex mutex_;
  std::map<const rivno::gpu::Stream*, std::shared_ptr<cublasContext>> handles_;
};
#endif

}  // namespace matmul
