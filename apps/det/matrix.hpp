// A square matrix of integers of any length.
#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <vector>

#include "field.hpp"

namespace det {

/// Each worker holds the matrix as doubles, which at this side take 512 MiB.
inline constexpr std::int32_t most_side = 8192;

/// An entry of over 32 bits. Its digits are short enough to be appended to a residue exactly.
struct LongEntry {
  static constexpr int digit_bits = 28;

  template <class Digits>
  [[nodiscard]] RIVNO_HOST_DEVICE double residue(const Digits& digits, const Field& field) const {
    double number = 0;
    for (std::int64_t i = first_digit; i < first_digit + digit_count; ++i) {
      number = field.reduced(number * (1 << digit_bits) + digits[i]);
    }
    return number * sign;
  }

  /// Its digits' place in `Matrix::digits`, where the most significant comes first.
  std::int64_t first_digit;
  std::int32_t digit_count;
  std::int32_t sign;
  std::int32_t row;
  std::int32_t column;
};

struct Matrix {
  explicit Matrix(std::int32_t its_side = 0) : side(its_side), words(std::size_t(side) * side) {}

  std::int32_t& word(std::int64_t row, std::int64_t column) { return words[column * side + row]; }
  /// The entry must still be 0.
  void set(std::int32_t row, std::int32_t column, const mpz_class& value);
  [[nodiscard]] mpz_class value(const LongEntry& entry) const;

  /// An upper bound on the bits of the determinant's magnitude, by Hadamard's inequality.
  [[nodiscard]] std::uint64_t determinant_bits() const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(side, words, long_entries, digits);
  }

  std::int32_t side;
  /// Column after column, with 0 for each long entry.
  std::vector<std::int32_t> words;
  std::vector<LongEntry> long_entries;
  std::vector<std::int32_t> digits;
};

/// Entries have a random sign, and a magnitude below 2^`bits`.
Matrix random_matrix(std::int32_t side, std::uint64_t bits, std::uint64_t seed);

}  // namespace det
