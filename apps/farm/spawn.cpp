#include "spawn.hpp"

#include <spawn.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <string_view>

#include "system.hpp"

namespace farm {
namespace {

// With any of these, an MPI program in a job could take itself for one of the farm's ranks.
// Slurm's variables for the whole allocation, such as SLURM_JOB_ID, stay.
bool is_launcher_variable(std::string_view variable) {
  static constexpr auto starts =
      std::to_array<std::string_view>({"RIVNO_",
                                       "PMI_",
                                       "PMIX_",
                                       "HYDRA_",
                                       "HYDI_",
                                       "OMPI_",
                                       "ORTE_",
                                       "PRTE_",
                                       "MPI_LOCAL",
                                       "MPIR_CVAR_CH3_INTERFACE_HOSTNAME=",
                                       "MPICH_INTERFACE_HOSTNAME=",
                                       "GFORTRAN_UNBUFFERED_PRECONNECTED=",
                                       "I_MPI_HYDRA_",
                                       "I_MPI_INFO_",
                                       "I_MPI_PIN_",
                                       "PALS_",
                                       "SLURM_STEP",
                                       "SLURM_PMI",
                                       "SLURM_SRUN_",
                                       "SLURM_PROCID=",
                                       "SLURM_LOCALID=",
                                       "SLURM_NODEID=",
                                       "SLURM_GTIDS=",
                                       "SLURM_NTASKS",
                                       "SLURM_NPROCS=",
                                       "SLURM_TASK_PID=",
                                       "SLURM_CPU_BIND",
                                       "SLURM_MEM_BIND",
                                       "SLURM_DISTRIBUTION=",
                                       "SLURM_LAUNCH_NODE_IPADDR="});
  return std::ranges::any_of(starts, [&](auto start) { return variable.starts_with(start); });
}

void set_variable(std::vector<std::string>& environment, std::string_view variable) {
  const std::string_view start = variable.substr(0, variable.find('=') + 1);
  std::erase_if(environment, [&](const std::string& old) { return old.starts_with(start); });
  environment.emplace_back(variable);
}

// The farm's own step holds the allocation's CPUs, and another step would wait for them for ever.
// So mpirun must stay on this host and start no step, and the steps of srun must share the CPUs.
constexpr auto variables_under_slurm = std::to_array<std::string_view>(
    {"HYDRA_LAUNCHER=fork", "HYDRA_RMK=user", "OMPI_MCA_ras=^slurm", "OMPI_MCA_plm=^slurm",
     "PRTE_MCA_ras=^slurm", "PRTE_MCA_plm=^slurm", "SLURM_OVERLAP=1"});

std::vector<std::string> clean_environment() {
  // Unlike `environ`, this lacks whatever MPI's libraries have set since the program started.
  std::ifstream original("/proc/self/environ");
  if (!original) throw std::runtime_error("cannot read /proc/self/environ");
  std::vector<std::string> variables;
  for (std::string variable; std::getline(original, variable, '\0');) {
    if (!is_launcher_variable(variable)) variables.push_back(variable);
  }
  if (cli::is_under_slurm()) {
    for (const std::string_view variable : variables_under_slurm) set_variable(variables, variable);
  }
  return variables;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1, nullptr);
  std::ranges::transform(words, pointers.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

}  // namespace

pid_t spawn(const char* program, const std::vector<std::string>& arguments,
            const std::array<int, 3>& streams, const std::vector<std::string>& variables) {
  static const std::vector<std::string> inherited = clean_environment();
  std::vector<std::string> environment = inherited;
  for (const std::string& variable : variables) set_variable(environment, variable);
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams[i], i);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int error = posix_spawn(&child, program, &actions, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return child;
  throw std::system_error(error, std::generic_category(), "cannot start " + arguments.front());
}

void set_close_on_exec_for_all() {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int number = std::stoi(entry.path().filename());
    if (number > STDERR_FILENO) fcntl(number, F_SETFD, FD_CLOEXEC);
  }
}

}  // namespace farm
