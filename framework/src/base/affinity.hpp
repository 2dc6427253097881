// Under OMP_PROC_BIND or OMP_PLACES, OpenMP pins the main thread to its first place, and each new
// thread inherits that. These free a thread to run on all of OpenMP's places, which are the cores
// that the process was given. They do nothing where OpenMP binds no thread.
#pragma once

#include <sched.h>

#include <array>
#include <boost/core/noncopyable.hpp>
#include <optional>

namespace rivno::detail {

/// For good, on a thread that is not the program's.
void unpin_thread();

/// For a while, on a thread of the program's.
class UnpinnedThread : boost::noncopyable {
 public:
  /// For up to 2,048 processors.
  using Mask = std::array<cpu_set_t, 2>;

  UnpinnedThread();
  ~UnpinnedThread();

 private:
  std::optional<Mask> before_;
};

}  // namespace rivno::detail
