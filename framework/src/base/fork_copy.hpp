// Gives a forked child its own copy of shared memory, as the system does for private memory.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <cstddef>
#include <memory>

namespace rivno::detail {

/// Returns the same pointer. While that lasts, each `fork` copies the pages of those bytes.
std::shared_ptr<void> copied_on_fork(std::shared_ptr<void> start, std::size_t bytes);

/// While one lasts, a child of this thread can only read such memory, and nothing is copied.
class ForkWithoutCopies : boost::noncopyable {
 public:
  ForkWithoutCopies();
  ~ForkWithoutCopies();
};

}  // namespace rivno::detail
