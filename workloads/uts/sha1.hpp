// SHA-1 of the two short messages that UTS hashes. Each fits one block, whose padding is constant.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace uts {

/// Twenty bytes, as big-endian words.
using Digest = std::array<std::uint32_t, 5>;

template <int Bits, class Word>
constexpr Word rotate(Word word) {
  return (word << Bits) | (word >> (32 - Bits));
}

/// `Word` may be a vector, with one message in each lane. It is constexpr so that a GPU may call
/// it.
template <std::size_t Words, class Word = std::uint32_t>
constexpr std::array<Word, 5> sha1(const std::array<Word, Words>& message) {
  static_assert(Words < 14);
  std::array<Word, 16> w{};
  for (std::size_t i = 0; i < Words; ++i) w[i] = message[i];
  w[Words] += 0x80000000;
  w[15] += std::uint32_t{32 * Words};

  constexpr Word zero{};
  constexpr std::array<Word, 5> start{zero + 0x67452301, zero + 0xefcdab89, zero + 0x98badcfe,
                                      zero + 0x10325476, zero + 0xc3d2e1f0};
  auto [a, b, c, d, e] = start;
#ifdef __CUDA_ARCH__
#pragma unroll
#else
#ifdef __NVCC__
#pragma nv_diag_suppress 1675  // It passes the next line on to the host compiler.
#endif
#pragma GCC unroll 80
#endif
  for (std::size_t t = 0; t < 80; ++t) {
    Word& word = w[t % 16];
    if (t >= 16) word = rotate<1>(w[(t - 3) % 16] ^ w[(t - 8) % 16] ^ w[(t - 14) % 16] ^ word);
    const Word mix = t < 20   ? (d ^ (b & (c ^ d))) + 0x5a827999
                     : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                     : t < 60 ? (b & c) + (d & (b ^ c)) + 0x8f1bbcdc
                              : (b ^ c ^ d) + 0xca62c1d6;
    const Word next = e + word + mix + rotate<5>(a);
    e = d;
    d = c;
    c = rotate<30>(b);
    b = a;
    a = next;
  }
  return {start[0] + a, start[1] + b, start[2] + c, start[3] + d, start[4] + e};
}

}  // namespace uts
