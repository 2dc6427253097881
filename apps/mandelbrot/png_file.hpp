// Writes a square of shades as a PNG file.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace mandelbrot {

/// Shade 0 is black, and the others run through a cycle of colours.
void write_png(const std::string& path, std::int64_t size, std::span<const std::uint8_t> shades);

}  // namespace mandelbrot
