// Arithmetic modulo a prime, on whole numbers in doubles, for the CPU and the GPU. A residue is the
// one nearest to 0, so a sum of 128 products is still exact, and is reduced only once.
#pragma once

#include <cmath>
#include <cstdint>
#include <rivno/host_device.hpp>

namespace det {

inline constexpr int most_terms = 128;
/// A little under 2^24, since a reduced number may pass half the prime by a few.
inline constexpr std::uint32_t prime_limit = (1 << 24) - (1 << 10);

struct Field {
  RIVNO_HOST_DEVICE explicit Field(std::uint32_t its_prime)
      : prime(its_prime), reciprocal(1 / prime) {}

  /// A double, or a vector of them.
  template <class Real>
  RIVNO_HOST_DEVICE void reduce(Real& number) const {
    // Adding it rounds to a whole number.
    constexpr double rounder = 0x1.8p52;
#ifdef __CUDA_ARCH__
    number = fma(rounder - fma(number, reciprocal, rounder), prime, number);
#else
    number -= (number * reciprocal + rounder - rounder) * prime;
#endif
  }
  [[nodiscard]] RIVNO_HOST_DEVICE double reduced(double number) const {
    reduce(number);
    return number;
  }

  /// The non-negative residue of a reduced number.
  [[nodiscard]] RIVNO_HOST_DEVICE std::uint32_t remainder(double number) const {
    return static_cast<std::uint32_t>(number < 0 ? number + prime : number);
  }

  /// The inverse of a reduced number other than 0, by Euclid's algorithm.
  [[nodiscard]] RIVNO_HOST_DEVICE double inverse(double number) const {
    auto larger = static_cast<std::uint32_t>(prime);
    std::int32_t larger_factor = 0;
    std::int32_t factor = 1;
    for (std::uint32_t smaller = remainder(number); smaller > 1;) {
      const std::uint32_t quotient = larger / smaller;
      const std::uint32_t rest = larger - quotient * smaller;
      const std::int32_t rest_factor = larger_factor - static_cast<std::int32_t>(quotient) * factor;
      larger = smaller, larger_factor = factor;
      smaller = rest, factor = rest_factor;
    }
    return reduced(factor);
  }

  double prime;
  double reciprocal;
};

}  // namespace det
