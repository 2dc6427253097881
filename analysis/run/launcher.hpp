// The site's own launcher: MPICH's or Open MPI's mpirun, or srun.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host_pool.hpp"

namespace run {

/// The nodes of the Slurm allocation that this process is in, if any. They have slots where the
/// allocation has a number of tasks.
std::optional<cli::HostList> hosts_of_allocation();

class Launcher {
 public:
  /// `command` may have flags, and is empty for srun in an allocation and mpirun elsewhere. Throws
  /// `cli::UsageError` for one that cannot be run or is of no known kind.
  explicit Launcher(const std::string& command);

  struct Launch {
    Layout layout;
    /// Where to write the layout for the launcher.
    std::filesystem::path host_file;
    std::vector<std::string> monitor_arguments;
    // Descriptors: the ranks' three streams, and one for what Hydra says of how they ended.
    int input;
    int output;
    int errors;
    int verdicts;
  };
  /// Starts a monitor for each rank, with this process's RIVNO_ variables. The launcher leads a new
  /// session, so that a terminal's signals reach only the supervisor.
  [[nodiscard]] pid_t start(const Launch& launch) const;

  [[nodiscard]] const std::string& name() const { return words_.front(); }

 private:
  enum class Kind : std::uint8_t { hydra, open_mpi, slurm };

  [[nodiscard]] Kind find_kind() const;
  void write_host_file(const Launch& launch) const;
  [[nodiscard]] std::vector<std::string> flags_for(const Launch& launch) const;

  std::vector<std::string> words_;
  Kind kind_;
  std::filesystem::path monitor_;
};

}  // namespace run
