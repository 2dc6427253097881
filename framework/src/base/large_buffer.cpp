#include <sys/mman.h>

#include <memory>
#include <rivno/detail/large_buffer.hpp>

#include "out_of_memory.hpp"

namespace rivno::detail {

void prefer_huge_pages(void* start, std::size_t room) {
  constexpr std::size_t huge_page = 2 << 20;

  // Only advice: where it is refused, the pages are simply small.
  if (std::align(huge_page, huge_page, start, room) != nullptr) {
    madvise(start, room - room % huge_page, MADV_HUGEPAGE);
  }
}

void reserve_large(Bytes& bytes, std::size_t capacity) {
  try {
    bytes.reserve(capacity);
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("making a buffer of", capacity);
  }
  prefer_huge_pages(bytes.data(), bytes.capacity());
}

}  // namespace rivno::detail
