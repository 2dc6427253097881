// Rivno's wrappers of MPI's functions. With an MPI that is a static library there are none.
#pragma once

namespace rivno::detail {

/// Does nothing, but makes the linker take the wrappers even where MPI's library comes first.
void link_wrappers();

}  // namespace rivno::detail
