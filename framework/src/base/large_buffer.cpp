#include <sys/mman.h>

#include <memory>
#include <rivno/detail/large_buffer.hpp>

namespace rivno::detail {

void prefer_huge_pages(void* start, std::size_t room) {
  constexpr std::size_t huge_page = 2 << 20;

  // Only advice: where it is refused, the pages are simply small.
  if (std::align(huge_page, huge_page, start, room) != nullptr) {
    madvise(start, room - room % huge_page, MADV_HUGEPAGE);
  }
}

void reserve_large(Bytes& bytes, std::size_t capacity) {
  bytes.reserve(capacity);
  prefer_huge_pages(bytes.data(), bytes.capacity());
}

}  // namespace rivno::detail
