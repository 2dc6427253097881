// What checkpoints and the file of `--record` are made of: bytes behind their length, and a
// checksum.
#pragma once

#include <boost/crc.hpp>
#include <cstdint>
#include <rivno/detail/archive.hpp>
#include <rivno/detail/guard.hpp>
#include <span>
#include <string>

namespace rivno::detail {

using ByteView = std::span<const std::byte>;

/// CRC-64/XZ.
using Checksum = boost::crc_optimal<64, 0x42f0e1eba9ea3693, ~0ULL, ~0ULL, true, true>;

inline std::uint64_t checksum_of(ByteView bytes) {
  Checksum sum;
  sum.process_bytes(bytes.data(), bytes.size());
  return sum.checksum();
}

inline void write_block(Writer& writer, ByteView block) {
  writer(std::uint64_t{block.size()});
  writer.write(block.data(), block.size());
}

template <class T>
T read_value(Reader& reader) {
  T value{};
  reader(value);
  return value;
}

/// Throws std::length_error for a length that is more than the reader has left.
inline ByteView read_block(Reader& reader) {
  return reader.take(read_value<std::uint64_t>(reader));
}

/// Cereal would trust the length.
inline Bytes read_bytes(Reader& reader) {
  const ByteView block = read_block(reader);
  return {block.begin(), block.end()};
}

/// After a user's `load`.
inline void require_all_read(const Reader& reader) {
  if (reader.bytes_left() == 0) return;
  throw OperatorError("serialize", "", "load reads less than save wrote");
}

inline std::string read_text(Reader& reader) {
  const ByteView block = read_block(reader);
  return {reinterpret_cast<const char*>(block.data()), block.size()};
}

}  // namespace rivno::detail
