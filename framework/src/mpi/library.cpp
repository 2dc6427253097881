#include "library.hpp"

#include <mpi.h>

#include <array>

namespace rivno::detail {

std::string mpi_library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  return version.data();
}

bool is_mpich_with_ucx(const std::string& release) {
  const std::string version = mpi_library_version();
  return version.starts_with("MPICH") && version.find("ch4:ucx") != version.npos &&
         version.substr(version.find_first_of("0123456789")).starts_with(release);
}

}  // namespace rivno::detail
