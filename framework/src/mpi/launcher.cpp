#include "launcher.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <cstdlib>
#include <initializer_list>
#include <rivno/error.hpp>
#include <thread>

#include "balancer/policy/choice_text.hpp"
#include "communicator.hpp"

namespace rivno::detail {
namespace {

struct Variable {
  const char* name = nullptr;
  int value = 0;
};

// The first of these variables that is set.
Variable first_set(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* text = std::getenv(name)) {
      return {name, static_cast<int>(parse_count(text, 1 << 30).value_or(0))};
    }
  }
  return {};
}

}  // namespace

void refuse_foreign_launcher() {
  const Variable started = first_set({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
  if (ranks_in_world() > 1 || started.value <= 1) return;
  throw Error(fmt::format(
      "the launcher started {} processes ({}), but MPI sees each as rank 0 of 1; use the mpirun of "
      "the MPI that this program was built with, or srun with the --mpi type that suits it",
      started.value, started.name));
}

bool is_first_of_launcher() {
  return first_set({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}).value == 0;
}

int launcher_ranks_on_machine() {
  return first_set({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}).value;
}

bool is_launcher_of_mpich() { return first_set({"MPI_LOCALNRANKS"}).name != nullptr; }

void tell_launcher_of_abort(int status) {
  const Variable socket = first_set({"PMI_FD"});
  if (!is_launcher_of_mpich() || socket.value == 0) return;
  const std::string command = fmt::format("cmd=abort exitcode={}\n", status);
  if (send(socket.value, command.data(), command.size(), MSG_NOSIGNAL) > 0) {
    // The launcher ends this process.
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

}  // namespace rivno::detail
