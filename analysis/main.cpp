// rivno: the tool that runs and analyses jobs. It picks the sub-command, and turns errors into exit
// statuses.
#include <fmt/format.h>

#include <array>
#include <iostream>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "flows/command.hpp"
#include "place/command.hpp"
#include "report/command.hpp"
#include "run/command.hpp"
#include "simulate/command.hpp"
#include "topology/command.hpp"
#include "tracer/command.hpp"

namespace {

struct Command {
  std::string_view name;
  /// From the words after the name to what is printed.
  std::string (*run)(const std::vector<std::string>&);
  std::string_view purpose;
};

constexpr std::array commands{
    Command{"run", run::command, "run a job to its end, though ranks and hosts fail"},
    Command{"resize", run::resize_command, "change the number of ranks of such a job"},
    Command{"report", report::command, "say where a run's time went, and make a page of it"},
    Command{"simulate", simulator::command, "run the balancer on a simulated cluster"},
    Command{"trace", tracer::command, "record what the ranks of any MPI program send"},
    Command{"flows", flows::command, "print or draw a trace's matrix and throughput"},
    Command{"place", place::command, "put ranks on hosts so that the least traffic crosses"},
    Command{"topology", topology::command, "find the network that suits the traffic"},
};

std::string overview() {
  std::string text = "Usage: rivno COMMAND [FLAGS]\n\nCommands:\n";
  for (const Command& command : commands) {
    text += fmt::format("  {:<10} {}\n", command.name, command.purpose);
  }
  return text + R"(
Example:
  rivno simulate --ranks=256 --shape=cubic --seconds=10

Each command lists its flags under --help.
)";
}

std::string run_command(const std::vector<std::string>& words) {
  if (words.empty()) throw cli::UsageError("a command is needed; see --help");
  for (const Command& command : commands) {
    if (words.front() == command.name) return command.run({words.begin() + 1, words.end()});
  }
  if (words.front() != "--help") {
    throw cli::UsageError("there is no command '" + words.front() + "'; see --help");
  }
  return overview();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (!(std::cout << run_command({argv + 1, argv + argc}) << std::flush)) {
      throw std::runtime_error("cannot write to standard output");
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "rivno: " << error.what() << '\n';
    return dynamic_cast<const cli::UsageError*>(&error) != nullptr ? 2 : 1;
  }
}
