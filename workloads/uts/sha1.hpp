// SHA-1 of the two short messages that UTS hashes. Each fits one block, whose padding is constant.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace uts {

/// Twenty bytes, as big-endian words.
using Digest = std::array<std::uint32_t, 5>;

template <std::size_t Words>
Digest sha1(const std::array<std::uint32_t, Words>& message) {
  static_assert(Words < 14);
  std::array<std::uint32_t, 16> w{};
  for (std::size_t i = 0; i < Words; ++i) w[i] = message[i];
  w[Words] = 0x80000000;
  w[15] = 32 * Words;

  constexpr Digest start{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
  auto [a, b, c, d, e] = start;
#pragma GCC unroll 80
  for (std::size_t t = 0; t < 80; ++t) {
    std::uint32_t& word = w[t % 16];
    if (t >= 16) word = std::rotl(w[(t - 3) % 16] ^ w[(t - 8) % 16] ^ w[(t - 14) % 16] ^ word, 1);
    const std::uint32_t mix = t < 20   ? (d ^ (b & (c ^ d))) + 0x5a827999
                              : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                              : t < 60 ? (b & c) + (d & (b ^ c)) + 0x8f1bbcdc
                                       : (b ^ c ^ d) + 0xca62c1d6;
    const std::uint32_t next = e + word + mix + std::rotl(a, 5);
    e = d;
    d = c;
    c = std::rotl(b, 30);
    b = a;
    a = next;
  }
  return {start[0] + a, start[1] + b, start[2] + c, start[3] + d, start[4] + e};
}

}  // namespace uts
