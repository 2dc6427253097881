// rivno simulate: from its flags to what it prints.
#pragma once

#include <string>
#include <vector>

namespace simulator {

std::string command(const std::vector<std::string>& arguments);

}  // namespace simulator
