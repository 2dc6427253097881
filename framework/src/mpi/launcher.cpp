#include "launcher.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <initializer_list>
#include <rivno/error.hpp>
#include <sstream>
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

bool send_pmi_command(std::string_view line) {
  const int socket = first_set({"PMI_FD"}).value;
  return socket != 0 &&
         TEMP_FAILURE_RETRY(send(socket, line.data(), line.size(), MSG_NOSIGNAL)) > 0;
}

// `srun --pty bash` gives the terminal to that shell's commands. The tasks of a later `srun`
// inherit the variables, but have no terminal.
bool is_command_of_slurm_shell() {
  return first_set({"SLURM_PTY_PORT"}).name != nullptr &&
         first_set({"SLURM_TASK_PID"}).value != getpid() && std::ifstream("/dev/tty").is_open();
}

Variable processes_of_launcher() {
  const Variable of_mpi = first_set({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"});
  if (of_mpi.name != nullptr || is_command_of_slurm_shell()) return of_mpi;
  return first_set({"SLURM_STEP_NUM_TASKS"});
}

std::string_view variable_text(const char* name) {
  const char* const text = std::getenv(name);
  return text != nullptr ? text : "";
}

}  // namespace

void detach_from_slurm_shell() {
  // An interactive shell gives each command a process group. A script that all tasks run does not.
  if (!is_command_of_slurm_shell() || getpgid(first_set({"SLURM_TASK_PID"}).value) == getpgrp() ||
      is_launcher_of_mpich() || first_set({"OMPI_COMM_WORLD_SIZE"}).name != nullptr)
    return;
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (variable.starts_with("PMI_") || variable.starts_with("PMIX_"))
      names.emplace_back(variable.substr(0, variable.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

void refuse_foreign_launcher() {
  const Variable started = processes_of_launcher();
  if (ranks_in_world() > 1 || started.value <= 1) return;
  // Launchers kill the rest when one process fails, so the message is usually printed once.
  if (!is_first_of_launcher()) std::this_thread::sleep_for(std::chrono::seconds(2));
  throw Error(fmt::format(
      "the launcher started {} processes ({}), but MPI sees each as rank 0 of 1; use the mpirun of "
      "the MPI that this program was built with, or srun with the --mpi type that suits it",
      started.value, started.name));
}

bool is_first_of_launcher() {
  return first_set({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}).value == 0;
}

int launcher_ranks_on_machine() {
  const Variable of_mpi = first_set({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"});
  const std::string_view tasks = variable_text("SLURM_GTIDS");
  if (of_mpi.name != nullptr || tasks.empty()) return of_mpi.value;
  return std::min(ranks_in_world(), 1 + static_cast<int>(std::ranges::count(tasks, ',')));
}

std::string_view slurm_node_name() { return variable_text("SLURMD_NODENAME"); }

std::vector<std::string> slurm_switches() {
  // The address ends with the node's name, which may itself have dots.
  std::vector<std::string> switches(
      std::ranges::count(variable_text("SLURM_TOPOLOGY_ADDR_PATTERN"), '.'));
  std::istringstream address(std::string(variable_text("SLURM_TOPOLOGY_ADDR")));
  for (std::string& name : switches) std::getline(address, name, '.');
  return switches;
}

bool is_launcher_of_mpich() { return first_set({"MPI_LOCALNRANKS"}).name != nullptr; }

void tell_launcher_of_abort(int status) {
  if (is_launcher_of_mpich() && send_pmi_command(fmt::format("cmd=abort exitcode={}\n", status))) {
    // The launcher ends this process.
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

}  // namespace rivno::detail
