// Random numbers that depend on a seed and an item alone, and so not on where the item runs.
#pragma once

#include <cstdint>
#include <rivno/host_device.hpp>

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
    const Words bits = philox({low(block), high(block), low(item_), high(item_)}, seed_);
    second_ = std::uint64_t{bits.d} << 32 | bits.c;
    return std::uint64_t{bits.b} << 32 | bits.a;
  }

  /// Strictly between 0 and 1, so that its logarithm is finite.
  RIVNO_HOST_DEVICE double uniform() {
    return static_cast<double>(static_cast<std::int64_t>((*this)() >> 11 | 1)) * 0x1p-53;
  }

 private:
  struct Words {
    std::uint32_t a, b, c, d;
  };

  // Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
  // GCC would not unroll a loop over the rounds at -O2.
  template <std::uint32_t Round = 0>
  RIVNO_HOST_DEVICE static Words philox(Words words, std::uint64_t key) {
    if constexpr (Round == 10) {
      return words;
    } else {
      const std::uint64_t first = std::uint64_t{0xd2511f53} * words.a;
      const std::uint64_t second = std::uint64_t{0xcd9e8d57} * words.c;
      return philox<Round + 1>(
          {high(second) ^ words.b ^ (low(key) + Round * 0x9e3779b9), low(second),
           high(first) ^ words.d ^ (high(key) + Round * 0xbb67ae85), low(first)},
          key);
    }
  }

  RIVNO_HOST_DEVICE static std::uint32_t low(std::uint64_t word) {
    return static_cast<std::uint32_t>(word);
  }
  RIVNO_HOST_DEVICE static std::uint32_t high(std::uint64_t word) { return low(word >> 32); }

  std::uint64_t seed_;
  std::uint64_t item_;
  std::uint64_t drawn_ = 0;
  std::uint64_t second_ = 0;
};

}  // namespace rivno
