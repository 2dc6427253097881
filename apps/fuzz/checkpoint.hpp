// The target for Rivno's own checkpoint reader.
#pragma once

#include <algorithm>
#include <cstring>
#include <rivno/error.hpp>

#include "checkpoint/index.hpp"
#include "target.hpp"

namespace fuzz {

inline void read_checkpoint(std::string_view bytes) {
  namespace detail = rivno::detail;
  const auto view = std::as_bytes(std::span(bytes));
  detail::Bytes file(view.begin(), view.end());
  // With true checksums, so that the fuzzer gets past them.
  constexpr std::size_t header_bytes = detail::CheckpointHeader::bytes;
  if (std::uint64_t sum = 0; file.size() > header_bytes && file[8] == std::byte{1}) {
    detail::Checksum checksum;
    checksum.process_bytes(file.data(), file.size() - sizeof sum);
    sum = checksum.checksum();
    std::memcpy(&file[file.size() - sizeof sum], &sum, sizeof sum);
  } else if (file.size() > header_bytes && file[8] == std::byte{2}) {
    detail::CheckpointHeader header;
    try {
      header.cover(view.subspan(header_bytes));
      std::ranges::copy(encode(header), file.begin());
    } catch (const std::length_error&) {  // NOLINT(bugprone-empty-catch)
      // The reader must refuse it.
    }
  }

  const auto read = [&](detail::FileRange place) {
    const std::size_t first = std::min(place.offset, file.size());
    const auto part = std::span(file).subspan(first, std::min(place.size, file.size() - first));
    return detail::Bytes(part.begin(), part.end());
  };
  detail::CheckpointIndex index;
  try {
    index = detail::read_index(read, file.size());
  } catch (const rivno::Error& error) {
    return require_printable(error.what());
  }
  index.list([&](detail::RecordKind, std::uint64_t, detail::FileRange place) {
    require(read(place).size() == place.size, "a record is inside the file");
  });
}

}  // namespace fuzz
