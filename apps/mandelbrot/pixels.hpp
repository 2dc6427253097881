// The pixels as a reduction's item: one at a time for the GPU, and a piece at a time for the CPU.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <rivno/interval.hpp>

#include "escape_time.hpp"
#include "kernels/kernel.hpp"

namespace mandelbrot {

struct Pixels {
  EscapeTime escape;
  const kernels::Kernel* kernel;

  RIVNO_HOST_DEVICE std::uint32_t operator()(std::int64_t pixel) const { return escape(pixel); }

  [[nodiscard]] std::uint64_t compute(rivno::Interval pixels) const {
    std::uint64_t sum = 0;
    each(pixels, [&](std::uint32_t iterations) { sum += iterations; });
    return sum;
  }

  /// Calls `use` with each pixel's iterations, in order.
  template <class Use>
  void each(rivno::Interval pixels, const Use& use) const {
    std::array<std::uint32_t, 256> iterations;
    for (std::int64_t first = pixels.begin; first < pixels.end; first += std::ssize(iterations)) {
      const std::int64_t count = std::min<std::int64_t>(std::ssize(iterations), pixels.end - first);
      kernel->escape_times(escape, {first, first + count}, iterations.data());
      std::for_each_n(iterations.begin(), count, use);
    }
  }
};

}  // namespace mandelbrot
