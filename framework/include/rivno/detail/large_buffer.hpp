// Memory for a long letter.
#pragma once

#include <cstddef>
#include <rivno/balancer/opaque.hpp>

namespace rivno::detail {

/// `reserve`, on huge pages where it can. Faulting in small ones costs more than filling them.
void reserve_large(Bytes& bytes, std::size_t capacity);

}  // namespace rivno::detail
