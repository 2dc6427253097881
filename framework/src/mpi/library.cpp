#include "library.hpp"

#include <mpi.h>

#include <array>
#include <string_view>

namespace rivno::detail {

bool is_mpich_with_ucx(const std::string& release) {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string_view version = text.data();
  return version.starts_with("MPICH") && version.find("ch4:ucx") != version.npos &&
         version.substr(version.find_first_of("0123456789")).starts_with(release);
}

}  // namespace rivno::detail
