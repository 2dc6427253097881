#include "finalize_hang.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <string>
#include <string_view>
#include <thread>

#include "launcher.hpp"
#include "library.hpp"

namespace rivno::detail {
namespace {

// The version lists the options that MPICH was configured with. PMI-1 is its default.
bool speaks_pmi_1(std::string_view version) {
  return version.find("--with-pmi") == version.npos &&
         std::getenv("MPIR_CVAR_PMI_VERSION") == nullptr;
}

}  // namespace

bool may_hang_in_finalize(const Communicator& world) {
  return is_mpich_with_ucx("4.") &&
         std::ranges::max(world.all_gather(world.first_rank_on_host())) > 0;
}

void prevent_hang_in_finalize() {
  Communicator::duplicate(MPI_COMM_WORLD).exchange_with_every_rank();
  // A rank that was still in that exchange would answer requests, so no barrier of MPI's will do.
  if (!speaks_pmi_1(mpi_library_version()) || !launcher_barrier())
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

}  // namespace rivno::detail
