#include "subgraph.hpp"

#include <algorithm>
#include <array>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace clique {
namespace {

[[gnu::always_inline]] inline int count_members(std::span<const Word> set) {
  int count = 0;
  for (const Word word : set) count += std::popcount(word);
  return count;
}

int count_portably(std::span<const Word> set) { return count_members(set); }

using Square = std::array<Word, word_bits>;

/// Swaps the off-diagonal quarters of ever smaller squares of bits.
template <int Half = word_bits / 2>
void transpose(Square& square) {
  constexpr Word low_halves = ~Word{0} / ((Word{1} << Half) + 1);
  for (int first = 0; first < word_bits; first += 2 * Half) {
    for (int row = first; row < first + Half; ++row) {
      const Word differences = ((square[row] >> Half) ^ square[row + Half]) & low_halves;
      square[row] ^= differences << Half;
      square[row + Half] ^= differences;
    }
  }
  if constexpr (Half > 1) transpose<Half / 2>(square);
}

// Rows are easier to pick than columns, and the matrix is symmetric.
void copy_portably(const Word* rows, std::span<const Word> members, int out_words, Word* out) {
  std::array<const Word*, most_narrow_words * word_bits> wide;
  int count = 0;
  for_each_member(members, [&](Vertex vertex) { wide[count++] = rows + vertex * members.size(); });
  for (int half = 0; half < out_words; ++half) {
    int to = half;
    for (std::size_t word = 0; word < members.size(); ++word) {
      if (members[word] == 0) continue;
      Square square{};
      for (int row = half * word_bits; row < std::min(count, (half + 1) * word_bits); ++row) {
        square[row % word_bits] = wide[row][word];
      }
      transpose(square);
      for_each_member(members.subspan(word, 1), [&](Vertex column) {
        out[to] = square[column];
        to += out_words;
      });
    }
  }
}

#ifdef __x86_64__
[[gnu::target("popcnt")]] int count_by_popcnt(std::span<const Word> set) {
  return count_members(set);
}

[[gnu::target("popcnt,bmi,bmi2")]] void copy_by_pext(const Word* rows,
                                                     std::span<const Word> members, int out_words,
                                                     Word* out) {
  std::array<const Word*, most_narrow_words * word_bits> wide;
  int count = 0;
  for_each_member(members, [&](Vertex vertex) { wide[count++] = rows + vertex * members.size(); });
  std::fill_n(out, count * out_words, 0);
  int filled = 0;
  for (std::size_t word = 0; word < members.size(); ++word) {
    const Word mask = members[word];
    if (mask == 0) continue;
    Word* const to = out + filled / word_bits;
    const int shift = filled % word_bits;
    const bool spills = shift + std::popcount(mask) > word_bits;
    for (int row = 0; row < count; ++row) {
      const Word bits = _pext_u64(wide[row][word], mask);
      to[row * out_words] |= bits << shift;
      if (spills) to[row * out_words + 1] = bits >> (word_bits - shift);
    }
    filled += std::popcount(mask);
  }
}
#endif

}  // namespace

constinit const SubgraphKernel portable_subgraph_kernel{"portable", count_portably, copy_portably};

const SubgraphKernel& best_subgraph_kernel() {
#ifdef __x86_64__
  static constexpr SubgraphKernel bmi2{"bmi2", count_by_popcnt, copy_by_pext};
  // Before Zen 3, AMD's pext is a loop in microcode.
  static const bool has_quick_pext = __builtin_cpu_supports("bmi2") &&
                                     !__builtin_cpu_is("amdfam15h") &&
                                     !__builtin_cpu_is("amdfam17h");
  if (has_quick_pext) return bmi2;
#endif
  return portable_subgraph_kernel;
}

}  // namespace clique
