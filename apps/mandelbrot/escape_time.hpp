// The Mandelbrot iteration for one pixel. The GPU runs it, and the CPU's loops repeat its
// operations.
#pragma once

#include <cstdint>
#include <rivno/host_device.hpp>

namespace mandelbrot {

/// The square from -2 - 1.25i to 0.5 + 1.25i, with pixels numbered row by row.
struct EscapeTime {
  std::int64_t size;
  std::uint32_t most_iterations;

  /// How far the middle of a row or column is from the square's edge.
  [[nodiscard]] RIVNO_HOST_DEVICE double offset(std::int64_t line) const {
    return (static_cast<double>(line) + 0.5) * (2.5 / static_cast<double>(size));
  }
  [[nodiscard]] RIVNO_HOST_DEVICE double real(std::int64_t column) const {
    return -2 + offset(column);
  }
  [[nodiscard]] RIVNO_HOST_DEVICE double imaginary(std::int64_t row) const {
    return 1.25 - offset(row);
  }

  RIVNO_HOST_DEVICE std::uint32_t operator()(std::int64_t pixel) const {
    const std::int64_t row = pixel / size;
    const double re = real(pixel - row * size);
    const double im = imaginary(row);
    double x = 0;
    double y = 0;
    std::uint32_t iterations = 0;
    for (; iterations < most_iterations && x * x + y * y <= 4; ++iterations) {
      const double next_x = x * x - y * y + re;
      y = 2 * x * y + im;
      x = next_x;
    }
    return iterations;
  }
};

}  // namespace mandelbrot
