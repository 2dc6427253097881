// rivno simulate in a build without SimGrid.
#include "command.hpp"
#include "command_line.hpp"

namespace simulator {

std::string command(const std::vector<std::string>& /*arguments*/) {
  throw cli::UsageError(
      "simulate needs SimGrid, and this build has none; install it (libsimgrid-dev on Debian), "
      "then configure and build again");
}

}  // namespace simulator
