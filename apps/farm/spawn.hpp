// Starts a process without the variables and signal settings of Rivno or the MPI launcher.
#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

namespace farm {

/// It leads a new session, and so has no terminal. It has default signals, and `streams` as its
/// descriptors 0, 1 and 2.
pid_t spawn(const char* program, const std::vector<std::string>& arguments,
            const std::array<int, 3>& streams);

/// Keeps the descriptors that this process inherited from those that it starts.
void set_close_on_exec_for_all();

}  // namespace farm
