#include "png_file.hpp"

#include <png.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <memory>
#include <numbers>
#include <stdexcept>

namespace mandelbrot {

void write_png(const std::string& path, std::int64_t size, std::span<const std::uint8_t> shades) {
  std::array<std::array<std::uint8_t, 3>, 256> palette{};
  for (int shade = 1; shade < 256; ++shade) {
    for (int channel = 0; channel < 3; ++channel) {
      const double turn = 2 * std::sqrt(shade / 255.0) + 0.25 + 0.1 * channel;
      palette[shade][channel] =
          static_cast<std::uint8_t>(128 + 127 * std::cos(2 * std::numbers::pi * turn));
    }
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = image.height = static_cast<png_uint_32>(size);
  image.format = PNG_FORMAT_RGB_COLORMAP;
  image.colormap_entries = palette.size();
  // Not png_image_write_to_file, which removes the file on a failure even if that is a device.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "wb"),
                                                             std::fclose);
  if (!file ||
      png_image_write_to_stdio(&image, file.get(), 0, shades.data(), 0, palette.data()) == 0 ||
      std::fflush(file.get()) != 0) {
    throw std::runtime_error("cannot write '" + path + "': " + std::strerror(errno));
  }
}

}  // namespace mandelbrot
