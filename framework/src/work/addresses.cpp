#include "addresses.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <cstdint>
#include <cstring>
#include <rivno/detail/pointers.hpp>
#include <stdexcept>

namespace rivno::detail {
namespace {

std::uintptr_t word_at(std::span<const std::byte> bytes, std::size_t offset) {
  std::uintptr_t word = 0;
  std::memcpy(&word, &bytes[offset], sizeof word);
  return word;
}

// Lower numbers are too common to be judged. As a double, an address is under 1e-308.
bool is_address(std::uintptr_t word) {
  if (word >> 32 == 0 || word >> 48 != 0) return false;
  // The padding after a small integer may hold the upper half of an old address. Memory that was
  // allocated just past such a boundary comes after the allocator's header, and is aligned.
  const auto low = static_cast<std::uint32_t>(word);
  if (low < 2048 || (low < 1 << 24 && low % 16 != 0)) return false;
  const auto page_bytes = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  unsigned char is_resident = 0;
  return mincore(reinterpret_cast<void*>(word - word % page_bytes), 1, &is_resident) == 0;
}

[[noreturn]] void refuse(std::size_t offset) {
  throw std::invalid_argument(fmt::format(
      "a cell holds a pointer or an allocatable part at byte {}, which cannot travel to another "
      "rank; keep the values in the cell itself, as in an array of fixed size",
      offset));
}

}  // namespace

void refuse_pointer_in(const std::type_info& type) {
  throw std::invalid_argument(fmt::format(
      "{} holds a pointer or a view, which cannot travel to another rank; keep the value in the "
      "struct itself, or an index into data that every rank has",
      boost::core::demangle(type.name())));
}

void refuse_addresses(std::span<const std::byte> cells, std::size_t cell_bytes) {
  constexpr std::size_t most_samples = 16;
  const std::size_t count = cells.size() / cell_bytes;
  const std::size_t samples = std::min(count, most_samples);
  if (cell_bytes % sizeof(std::uintptr_t) != 0) return;
  for (std::size_t offset = 0; offset < cell_bytes; offset += sizeof(std::uintptr_t)) {
    std::size_t addresses = 0;
    std::size_t numbers = 0;
    for (std::size_t i = 0; i < samples && numbers <= addresses + 1; ++i) {
      // At uneven steps, or the cells' serial numbers might all look aligned.
      const std::size_t cell = count * i / samples + (count >= 3 * samples ? i % 3 : 0);
      const std::uintptr_t word = word_at(cells, cell * cell_bytes + offset);
      if (word != 0) ++(is_address(word) ? addresses : numbers);
    }
    // One number may happen to be an address.
    if (addresses >= 2 && addresses >= numbers) refuse(offset);
  }
}

void refuse_new_addresses(std::span<const std::byte> before, std::span<const std::byte> after) {
  if (before.size() % sizeof(std::uintptr_t) != 0) return;
  for (std::size_t offset = 0; offset < before.size(); offset += sizeof(std::uintptr_t)) {
    if (word_at(before, offset) == 0 && is_address(word_at(after, offset))) refuse(offset);
  }
}

}  // namespace rivno::detail
