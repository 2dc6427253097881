// Holds the threads that an operator starts, through OpenMP or OpenBLAS, to its worker's cores. A
// number in the library's own variable, such as OMP_NUM_THREADS, is left alone.
#pragma once

#include <boost/core/noncopyable.hpp>

namespace rivno::detail {

/// For this thread, while it works. It also sets `cores_of_worker`.
class OpenMpLimit : boost::noncopyable {
 public:
  explicit OpenMpLimit(int cores);
  ~OpenMpLimit();

 private:
  int outer_cores_;
  /// 0 if it was not changed.
  int threads_before_ = 0;
};

/// For the process, since OpenBLAS has one number for all threads. The least of those that have
/// overlapped holds until the last has ended. It also finds the libraries for `OpenMpLimit`.
class OpenBlasLimit : boost::noncopyable {
 public:
  explicit OpenBlasLimit(int cores);
  ~OpenBlasLimit();
};

}  // namespace rivno::detail
