// Starts a process without the variables and signal settings of Rivno or the MPI launcher.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace farm {

/// What the new process leads. A session also has no terminal.
enum class Leads : std::uint8_t { group, session };

/// It has default signals, and `streams` as its descriptors 0, 1 and 2.
pid_t spawn(const char* program, const std::vector<std::string>& arguments,
            const std::array<int, 3>& streams, Leads leads);

/// Keeps the descriptors that this process inherited from those that it starts.
void set_close_on_exec_for_all();

}  // namespace farm
