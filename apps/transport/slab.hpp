// One particle's history in a slab. The CPU and the GPU run this same function.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <rivno/gpu/tally.hpp>
#include <rivno/random.hpp>

namespace transport {

/// -ln(u) for u in (0, 1). The CPU's and the GPU's `log` can differ in the last bit, which now and
/// then would move a particle to the next bin; plain arithmetic rounds alike on both.
RIVNO_HOST_DEVICE inline double minus_log(double u) {
  // u = m 2^exponent, with m within a factor of sqrt(2) of 1.
  constexpr std::int64_t bits_of_root_half = 0x3fe6a09e667f3bcd;
  const auto bits = std::bit_cast<std::int64_t>(u);
  const std::int64_t exponent = (bits - bits_of_root_half) >> 52;
  const auto m = std::bit_cast<double>(bits - exponent * (std::int64_t{1} << 52));
  // ln m = 2 atanh(z), to 13 digits.
  const double z = (m - 1) / (m + 1);
  const double s = z * z;
  const double tail = 1.0 / 9 + s * (1.0 / 11 + s * (1.0 / 13 + s * (1.0 / 15)));
  const double series = 1 + s * (1.0 / 3 + s * (1.0 / 5 + s * (1.0 / 7 + s * tail)));
  return -(0.6931471805599453 * static_cast<double>(exponent) + 2 * z * series);
}

/// Particles enter head-on, and scatter evenly in all directions. Lengths are in mean free paths.
struct Slab {
  double thickness;
  /// The chance that a collision scatters the particle, and does not absorb it.
  double scattering;
  std::uint64_t seed;
  /// Bins from 0 count absorptions by depth, and two more count the particles that leave.
  std::size_t layers;

  [[nodiscard]] RIVNO_HOST_DEVICE std::size_t reflected() const { return layers; }
  [[nodiscard]] RIVNO_HOST_DEVICE std::size_t transmitted() const { return layers + 1; }

  RIVNO_HOST_DEVICE void operator()(std::int64_t particle,
                                    rivno::gpu::Bins<std::uint64_t> bins) const {
    rivno::RandomStream random(seed, particle);
    double depth = 0;
    for (double cosine = 1;; cosine = 2 * random.uniform() - 1) {
      depth += cosine * minus_log(random.uniform());
      if (depth < 0 || depth >= thickness) {
        bins.add(depth < 0 ? reflected() : transmitted());
        return;
      }
      if (random.uniform() >= scattering) break;
    }
    const auto layer = static_cast<std::size_t>(depth / thickness * static_cast<double>(layers));
    bins.add(layer < layers ? layer : layers - 1);
  }
};

}  // namespace transport
