// Which MPI the program has loaded, for the sake of the faults that some of them have.
#pragma once

#include <string>

namespace rivno::detail {

/// Whether it is MPICH with UCX, of a version that starts with `release`, such as "4.".
bool is_mpich_with_ucx(const std::string& release = "");

}  // namespace rivno::detail
