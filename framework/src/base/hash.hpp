// The hash of data digests, of files' contents and of a checkpoint's records. Checkpoints hold its
// values, so it must never change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace rivno::detail {

/// XXH3 of 64 bits. A hash can be the seed of the next.
std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed = 0);

}  // namespace rivno::detail
