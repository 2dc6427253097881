#include "hash.hpp"

// So that a user's program need not link the library.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace rivno::detail {

std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace rivno::detail
