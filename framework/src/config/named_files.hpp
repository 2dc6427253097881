// The files that flags name.
#pragma once

#include <rivno/options.hpp>
#include <string>
#include <vector>

namespace rivno::detail {

/// Throws Error where two flags name one file, so that writing one would destroy the other.
void refuse_shared_files(const Options& options);

/// Throws Error where a flag would write a file that the program's own arguments name. A default
/// may do so, since the program may have taken it from there.
void spare_own_files(const Options& options, const Options& defaults,
                     const std::vector<std::string>& own_arguments);

/// Flags reach all groups of a job alike. So for a group that is not the whole job, and whose first
/// rank is not the job's, this puts that rank's number into the names of the files that they give.
void number_files(Options& options, const Options& defaults, int first_world_rank);

/// Flags also reach each Runtime of a process, which would take the results of the one before for
/// its own. Throws Error if a flag has given this checkpoint before.
void claim_checkpoint(const std::string& name);

}  // namespace rivno::detail
