// The program that runs each line: finding it, checking it and starting it.
#pragma once

#include <sys/types.h>

#include <array>
#include <string>

namespace farm {

/// The path of `name` on this host, looked up in PATH unless it has a slash. Throws
/// `std::runtime_error` with the cause unless that program runs a trial command as a shell does.
std::string find_working_shell(const std::string& name);

/// Starts `shell -c command`, as `spawn` does.
pid_t spawn_shell(const std::string& shell, const std::string& command,
                  const std::array<int, 3>& streams);

}  // namespace farm
