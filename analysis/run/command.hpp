// rivno run and rivno resize: from their flags to what they do.
#pragma once

#include <string>
#include <vector>

namespace run {

/// It returns only the help, and otherwise ends the process with the job's status.
std::string command(const std::vector<std::string>& arguments);

std::string resize_command(const std::vector<std::string>& arguments);

}  // namespace run
