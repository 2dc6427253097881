// Finds pointers in cells whose type does not show them: in C and Fortran, or behind `private`.
#pragma once

#include <cstddef>
#include <span>

namespace rivno::detail {

/// Throws where one word of most sampled cells is an address in this process, or null.
void refuse_addresses(std::span<const std::byte> cells, std::size_t cell_bytes);

/// Throws where a word that was null in a cell has become such an address.
void refuse_new_addresses(std::span<const std::byte> before, std::span<const std::byte> after);

}  // namespace rivno::detail
