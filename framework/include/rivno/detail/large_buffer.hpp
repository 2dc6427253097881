// Memory for a long message, or for data.
#pragma once

#include <cstddef>
#include <rivno/detail/opaque.hpp>

namespace rivno::detail {

/// Faulting in small pages costs more than filling them.
void prefer_huge_pages(void* start, std::size_t room);

/// `reserve`, on huge pages where it can.
void reserve_large(Bytes& bytes, std::size_t capacity);

}  // namespace rivno::detail
