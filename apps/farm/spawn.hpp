// Starts a process without the variables and signal settings of Rivno or the MPI launcher.
#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

namespace farm {

/// It leads a new session, and so has no terminal. It has default signals, and `streams` as its
/// descriptors 0, 1 and 2. `variables` are each NAME=VALUE, and replace those of this process.
pid_t spawn(const char* program, const std::vector<std::string>& arguments,
            const std::array<int, 3>& streams, const std::vector<std::string>& variables = {});

/// Keeps the descriptors that this process inherited from those that it starts.
void set_close_on_exec_for_all();

}  // namespace farm
