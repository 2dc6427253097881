// The picture as a task: its merge joins rows of pixels, and it launches its own kernel.
#pragma once

#include <cstdint>
#include <rivno/gpu.hpp>
#include <vector>

#include "pixels.hpp"

namespace mandelbrot {

/// Consecutive pixels.
struct Strip {
  std::uint64_t iterations = 0;
  /// 0 inside the set, else 1 to 255.
  std::vector<std::uint8_t> shades;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(iterations, shades);
  }
};

RIVNO_HOST_DEVICE inline std::uint8_t shade(std::uint32_t iterations, std::uint32_t most) {
  return static_cast<std::uint8_t>(iterations == most ? 0 : 1 + iterations % 255);
}

#ifdef __CUDACC__
static __global__ void paint(EscapeTime escape, rivno::Interval pixels, std::uint8_t* shades,
                             unsigned long long* total) {
  const std::uint64_t i = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= pixels.size()) return;
  const std::uint32_t iterations = escape(pixels.begin + static_cast<std::int64_t>(i));
  shades[i] = shade(iterations, escape.most_iterations);
  atomicAdd(total, iterations);
}
#endif

struct Picture {
  Pixels image;

  [[nodiscard]] Strip compute(rivno::Interval pixels) const {
    Strip strip;
    strip.shades.reserve(pixels.size());
    image.each(pixels, [&](std::uint32_t iterations) {
      strip.iterations += iterations;
      strip.shades.push_back(shade(iterations, image.escape.most_iterations));
    });
    return strip;
  }

  [[nodiscard]] static Strip merge(Strip left, const Strip& right) {
    left.iterations += right.iterations;
    left.shades.insert(left.shades.end(), right.shades.begin(), right.shades.end());
    return left;
  }

#ifdef __CUDACC__
  [[nodiscard]] Strip launch(rivno::Interval pixels, rivno::gpu::Stream& stream) const {
    constexpr unsigned threads = 256;
    const auto blocks = static_cast<unsigned>(pixels.size() / threads + 1);
    auto* const shades = stream.scratch<std::uint8_t>(pixels.size());
    auto* const total = stream.scratch<unsigned long long>(1);
    unsigned long long iterations = 0;
    stream.put<unsigned long long>(total, {&iterations, 1});
    paint<<<blocks, threads, 0, stream.handle()>>>(image.escape, pixels, shades, total);

    std::vector<std::uint8_t> fetched(pixels.size());
    stream.fetch<std::uint8_t>(fetched, shades);
    stream.fetch<unsigned long long>({&iterations, 1}, total);
    return {iterations, std::move(fetched)};
  }
#endif
};

}  // namespace mandelbrot
