// The search for pointers in cells whose type says nothing.
#include "work/addresses.hpp"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace {

TEST(Addresses, AreNotSeenInSerialNumbersBeforePaddingThatHoldsHalfOfOne) {
  constexpr std::uintptr_t window = std::uintptr_t{1} << 32;
  void* const mapped =
      mmap(nullptr, 2 * window, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(mapped, MAP_FAILED);
  const std::uintptr_t boundary = (reinterpret_cast<std::uintptr_t>(mapped) | (window - 1)) + 1;
  const auto search = [&](std::size_t count, std::uintptr_t first, std::uintptr_t step) {
    std::vector<std::uintptr_t> cells(count);
    for (std::size_t i = 0; i < count; ++i) cells[i] = boundary + first + i * step;
    rivno::detail::refuse_addresses(std::as_bytes(std::span(cells)), sizeof cells[0]);
  };
  for (const std::size_t count : {4, 40, 256, 65536}) {
    EXPECT_NO_THROW(search(count, 0, 1));
    EXPECT_NO_THROW(search(count, 8192, 1));
    EXPECT_THROW(search(count, 8192, 32), std::invalid_argument);
  }
  munmap(mapped, 2 * window);
}

}  // namespace
