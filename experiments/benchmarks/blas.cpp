// bench-blas N: rivno-matmul's product as one call of threaded OpenBLAS.
#include "matmul/blas.hpp"

#include <chrono>
#include <iostream>
#include <string>
#include <vector>

#include "matmul/factors.hpp"

int main(int argc, char** argv) {
  const std::int64_t n = argc > 1 ? std::stoll(argv[1]) : 2048;
  std::vector<double> a(n * n);
  std::vector<double> b(n * n);
  std::vector<double> c(n * n);
  const auto patch = [n](std::vector<double>& matrix) {
    return rivno::detail::Patch{reinterpret_cast<std::byte*>(matrix.data()),
                                {rivno::Interval{0, n}, rivno::Interval{0, n}},
                                n};
  };
  matmul::fill(matmul::Out(patch(a)), matmul::a_at);
  matmul::fill(matmul::Out(patch(b)), matmul::b_at);
  // The second of two, so that its threads and their buffers are ready.
  std::chrono::duration<double> time{};
  for (int round = 0; round < 2; ++round) {
    const auto began = std::chrono::steady_clock::now();
    matmul::multiply(matmul::In(patch(a)), matmul::In(patch(b)), matmul::Out(patch(c)));
    time = std::chrono::steady_clock::now() - began;
  }
  std::cout << "checksum: " << matmul::checksum_of(matmul::Out(patch(c)))
            << "\ngflops: " << 2e-9 * std::pow(n, 3) / time.count()
            << "\nthreads: " << openblas_get_num_threads()
            << "\nkernel: " << openblas_get_corename() << '\n';
}
