// bench-flint SIDE BITS THREADS: the determinant of rivno-det's random matrix, by FLINT.
#include <flint/fmpz_mat.h>
#include <fmt/format.h>

#include <chrono>
#include <string>

#include "det/matrix.hpp"

int main(int argc, char** argv) {
  if (argc != 4) {
    fmt::print(stderr, "usage: bench-flint SIDE BITS THREADS\n");
    return 2;
  }
  det::Matrix matrix = det::random_matrix(std::stoi(argv[1]), std::stoi(argv[2]), 1);
  fmpz_mat_t entries;
  fmpz_mat_init(entries, matrix.side, matrix.side);
  for (std::int32_t row = 0; row < matrix.side; ++row) {
    for (std::int32_t column = 0; column < matrix.side; ++column) {
      fmpz_set_si(fmpz_mat_entry(entries, row, column), matrix.word(row, column));
    }
  }
  for (const det::LongEntry& entry : matrix.long_entries) {
    fmpz_set_mpz(fmpz_mat_entry(entries, entry.row, entry.column), matrix.value(entry).get_mpz_t());
  }
  flint_set_num_threads(std::stoi(argv[3]));

  fmpz_t found;
  fmpz_init(found);
  const auto began = std::chrono::steady_clock::now();
  fmpz_mat_det(found, entries);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - began;

  mpz_class determinant;
  fmpz_get_mpz(determinant.get_mpz_t(), found);
  fmt::print("determinant: {}\nseconds: {:.4g}\n", determinant.get_str(), time.count());
  fmpz_clear(found);
  fmpz_mat_clear(entries);
}
