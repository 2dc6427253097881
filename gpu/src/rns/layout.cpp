#include "layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace rivno::detail {

static_assert(GMP_NUMB_BITS == 64);

std::size_t batch_words(const rns::Basis& basis, std::size_t numbers) {
  constexpr std::size_t most_words = std::size_t{1} << 40;
  if (numbers > most_words / basis.size()) {
    throw std::length_error(
        fmt::format("a batch has at most 2^40 residues, not {} x {}", numbers, basis.size()));
  }
  return basis.size() * row_length(numbers);
}

void require_alike(const rns::Basis& one, std::size_t one_size, const rns::Basis& other,
                   std::size_t other_size) {
  if (one != other) throw std::invalid_argument("the batches have different bases");
  if (one_size != other_size) {
    throw std::invalid_argument(
        fmt::format("the batches have different sizes, {} and {}", one_size, other_size));
  }
}

std::size_t tile_rows(const rns::Basis& basis, std::span<const mpz_class> numbers,
                      std::size_t first_index) {
  const mpz_srcptr largest = basis.largest().get_mpz_t();
  std::size_t limbs = 1;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const mpz_srcptr number = numbers[i].get_mpz_t();
    if (mpz_cmpabs(number, largest) > 0) {
      const mpz_class past = basis.largest() + 1;
      throw std::out_of_range(fmt::format(
          "the basis is too small for number {}, which has {} bits; it holds all of up to {}",
          first_index + i, mpz_sizeinbase(number, 2), mpz_sizeinbase(past.get_mpz_t(), 2) - 1));
    }
    limbs = std::max(limbs, mpz_size(number));
  }
  return 1 + 2 * limbs;
}

void fill_tile(std::span<std::uint32_t> tile, std::span<const mpz_class> numbers) {
  std::ranges::fill(tile, 0);
  for (std::size_t i = 0; i < std::min(numbers.size(), tile_numbers); ++i) {
    const mpz_srcptr number = numbers[i].get_mpz_t();
    tile[i] = mpz_sgn(number) < 0 ? 1 : 0;
    std::size_t at = i;
    for (const mp_limb_t limb : std::span(mpz_limbs_read(number), mpz_size(number))) {
      tile[at += tile_numbers] = static_cast<std::uint32_t>(limb);
      tile[at += tile_numbers] = static_cast<std::uint32_t>(limb >> 32);
    }
  }
}

}  // namespace rivno::detail
