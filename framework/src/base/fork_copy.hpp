// Gives a forked child its own copy of shared memory, as the system does for private memory.
#pragma once

#include <cstddef>
#include <memory>

namespace rivno::detail {

/// Returns the same pointer. While that lasts, each `fork` copies the pages of those bytes.
std::shared_ptr<void> copied_on_fork(const std::shared_ptr<void>& start, std::size_t bytes);

}  // namespace rivno::detail
