#include "planted_failures.hpp"

#include <atomic>
#include <cstdlib>
#include <new>
#include <stdexcept>

namespace planted {
namespace {

std::atomic<int> allocations_left = 0;
std::atomic<int> loads_left = 0;

bool is_due(std::atomic<int>& left) { return left > 0 && left.fetch_sub(1) == 1; }

}  // namespace

Failure::Failure(Of what, int number) {
  (what == Of::allocation ? allocations_left : loads_left) = number;
}

Failure::~Failure() { allocations_left = loads_left = 0; }

void count_load() {
  if (is_due(loads_left)) throw std::domain_error("planted fault");
}

}  // namespace planted

// NOLINTBEGIN(cppcoreguidelines-no-malloc)
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  const bool fails = bytes >= planted::large_bytes && planted::is_due(planted::allocations_left);
  return fails ? nullptr : std::malloc(bytes);
}
void* operator new(std::size_t bytes) {
  void* const memory = operator new(bytes, std::nothrow);
  return memory != nullptr ? memory : throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
// NOLINTEND(cppcoreguidelines-no-malloc)
