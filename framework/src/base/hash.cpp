#include "hash.hpp"

#include <algorithm>
#include <cstring>
#include <rivno/detail/digest.hpp>

#include "balancer/core/random.hpp"

// So that a user's program need not link the library.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace rivno::detail {

std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

void Digest::add(std::span<const std::byte> bytes) {
  if (unordered_depth > 0) {
    is_whole = false;
    return;
  }
  std::uint64_t own = scramble(bytes.size() + 1);
  for (std::size_t at = 0; at < bytes.size(); at += sizeof own) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
    own = scramble(own ^ word) + 1;
  }
  hash = scramble(hash) + own;
}

}  // namespace rivno::detail
