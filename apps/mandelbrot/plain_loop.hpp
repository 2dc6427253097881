// The portable loop, with the very operations of `EscapeTime`. It takes two pixels at a time, since
// each iteration waits for the last.
#pragma once

#include <cstdint>
#include <rivno/interval.hpp>

#include "escape_time.hpp"

namespace mandelbrot {

class Orbit {
 public:
  Orbit(const EscapeTime& image, std::int64_t pixel)
      : re_(image.real(pixel % image.size)), im_(image.imaginary(pixel / image.size)) {}

  [[nodiscard]] bool is_inside() const { return x_ * x_ + y_ * y_ <= 4; }

  void iterate() {
    const double next_x = x_ * x_ - y_ * y_ + re_;
    y_ = 2 * x_ * y_ + im_;
    x_ = next_x;
  }

  std::uint32_t finish(std::uint32_t iterations, std::uint32_t most) {
    for (; iterations < most && is_inside(); ++iterations) iterate();
    return iterations;
  }

 private:
  double re_;
  double im_;
  double x_ = 0;
  double y_ = 0;
};

inline void plain_escape_times(const EscapeTime& image, rivno::Interval pixels,
                               std::uint32_t* out) {
  const std::uint32_t most = image.most_iterations;
  std::int64_t pixel = pixels.begin;
  for (; pixel + 1 < pixels.end; pixel += 2) {
    Orbit left(image, pixel);
    Orbit right(image, pixel + 1);
    std::uint32_t both = 0;
    for (; both < most && left.is_inside() && right.is_inside(); ++both) {
      left.iterate();
      right.iterate();
    }
    *out++ = left.finish(both, most);
    *out++ = right.finish(both, most);
  }
  if (pixel < pixels.end) *out = Orbit(image, pixel).finish(0, most);
}

}  // namespace mandelbrot
