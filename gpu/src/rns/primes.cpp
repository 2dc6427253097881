// Chooses the primes of a basis.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <rivno/rns/basis.hpp>
#include <stdexcept>

namespace rivno::rns {
namespace {

/// Which of the numbers from `begin`, at least 2, to before `end` have a smaller factor.
std::vector<bool> composites(std::uint32_t begin, std::uint32_t end) {
  std::vector<bool> marks(end - begin);
  for (std::uint32_t factor = 2; factor * factor < end; factor += factor == 2 ? 1 : 2) {
    const std::uint32_t first = std::max(factor, (begin - 1) / factor + 1) * factor;
    for (std::uint32_t multiple = first; multiple < end; multiple += factor) {
      marks[multiple - begin] = true;
    }
  }
  return marks;
}

}  // namespace

Basis Basis::for_bits(std::uint64_t bits, std::uint32_t below) {
  if (bits > most_bits) {
    throw std::invalid_argument(
        fmt::format("a basis holds at most {} bits, not {}", most_bits, bits));
  }
  // A bit for the sign, and a little for the rounding of the logarithms.
  double missing = static_cast<double>(bits) + 1.01;
  // Primes come to about a bit for every 0.7 numbers.
  const auto window = static_cast<std::uint32_t>(std::min<std::uint64_t>(bits + 256, 1 << 18));
  std::vector<std::uint32_t> primes;
  for (std::uint32_t end = std::min(below, modulus_limit); end > 2;) {
    const std::uint32_t begin = end - std::min(window, end - 2);
    const std::vector<bool> is_composite = composites(begin, end);
    while (end > begin) {
      if (is_composite[--end - begin]) continue;
      primes.push_back(end);
      missing -= std::log2(end);
      if (missing <= 0) return Basis(std::move(primes));
    }
  }
  throw std::invalid_argument(
      fmt::format("the primes below {} are too few for {} bits", below, bits));
}

}  // namespace rivno::rns
