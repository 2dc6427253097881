// What mpirun or srun says of the job in its variables.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rivno::detail {

/// Before MPI starts. A command that is typed into the shell of `srun --pty bash` would otherwise
/// wait for that step's other tasks, which have ended.
void detach_from_slurm_shell();

/// Throws Error when this process is rank 0 of 1 although its launcher started several.
void refuse_foreign_launcher();

/// Whether the launcher, if any, counts this process as its first.
bool is_first_of_launcher();

/// How many processes the launcher started on this machine; 0 where it does not say.
int launcher_ranks_on_machine();

// These two are empty outside Slurm. An mpirun may give every rank those of its own node.
std::string_view slurm_node_name();
/// The switches above this node, from the top down.
std::vector<std::string> slurm_switches();

/// Whether it is MPICH's own.
bool is_launcher_of_mpich();

/// MPICH's launcher reports 0 once it has passed on a signal, unless a rank aborts. MPI_Abort does
/// not tell it where the job has only one rank, so this does.
void tell_launcher_of_abort(int status);

}  // namespace rivno::detail
