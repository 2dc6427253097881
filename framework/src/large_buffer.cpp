#include <sys/mman.h>

#include <memory>
#include <rivno/detail/large_buffer.hpp>

namespace rivno::detail {

void reserve_large(Bytes& bytes, std::size_t capacity) {
  constexpr std::size_t huge_page = 2 << 20;
  bytes.reserve(capacity);
  void* start = bytes.data();
  std::size_t room = bytes.capacity();
  // Only advice: where it is refused, the pages are simply small.
  if (std::align(huge_page, huge_page, start, room) != nullptr) {
    madvise(start, room - room % huge_page, MADV_HUGEPAGE);
  }
}

}  // namespace rivno::detail
