// Random numbers that depend on a seed and an item alone, and so not on where the item runs.
#pragma once

#include <cstdint>
#include <rivno/host_device.hpp>

#if defined(__NVCC__) && !defined(R123_CUDA_DEVICE)
#define R123_CUDA_DEVICE __host__ __device__
#endif
#include <Random123/philox.h>

namespace rivno {

/// Philox4x32-10 keyed by the seed, counting from the item. The same on the CPU and the GPU, and a
/// uniform random bit generator for the standard distributions.
class RandomStream {
 public:
  using result_type = std::uint64_t;

  RIVNO_HOST_DEVICE RandomStream(std::uint64_t seed, std::int64_t item)
      : seed_(seed), item_(static_cast<std::uint64_t>(item)) {}

  RIVNO_HOST_DEVICE static constexpr result_type min() { return 0; }
  RIVNO_HOST_DEVICE static constexpr result_type max() { return ~result_type{0}; }

  RIVNO_HOST_DEVICE result_type operator()() {
    // Each block gives two numbers.
    if (drawn_++ % 2 == 1) return second_;
    const std::uint64_t block = drawn_ / 2;
    const philox4x32_ctr_t counter{{low(block), low(block >> 32), low(item_), low(item_ >> 32)}};
    const philox4x32_ctr_t bits = philox4x32_R(10, counter, {{low(seed_), low(seed_ >> 32)}});
    second_ = std::uint64_t{bits.v[3]} << 32 | bits.v[2];
    return std::uint64_t{bits.v[1]} << 32 | bits.v[0];
  }

  /// Strictly between 0 and 1, so that its logarithm is finite.
  RIVNO_HOST_DEVICE double uniform() {
    return static_cast<double>(static_cast<std::int64_t>((*this)() >> 11 | 1)) * 0x1p-53;
  }

 private:
  RIVNO_HOST_DEVICE static std::uint32_t low(std::uint64_t word) {
    return static_cast<std::uint32_t>(word);
  }

  std::uint64_t seed_;
  std::uint64_t item_;
  std::uint64_t drawn_ = 0;
  std::uint64_t second_ = 0;
};

}  // namespace rivno
