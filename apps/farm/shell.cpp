#include "shell.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "spawn.hpp"
#include "system.hpp"

namespace farm {
namespace {

std::string find_program(const std::string& name) {
  if (name.find('/') != name.npos) return name;
  const char* const search_path = std::getenv("PATH");
  std::istringstream folders(search_path != nullptr ? search_path : "/bin:/usr/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    if (access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path)) return path;
  }
  throw std::runtime_error("there is no such program in PATH");
}

}  // namespace

std::string find_working_shell(const std::string& name) {
  std::string shell = find_program(name);
  // A program that ignores its arguments, such as `true`, would make every job a success.
  constexpr int trial_status = 42;
  const std::string trial = fmt::format("exit {}", trial_status);
  const cli::Descriptor null = cli::open_dev_null();
  // If this process inherited SIGCHLD as ignored, the kernel would discard the status.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t process = spawn_shell(shell, trial, {null.get(), null.get(), null.get()});
  int wait_status = 0;
  cli::checked(TEMP_FAILURE_RETRY(waitpid(process, &wait_status, 0)), "cannot wait for it");
  if (const int status = cli::exit_status(wait_status); status != trial_status) {
    throw std::runtime_error(
        fmt::format("it is not a working shell, since -c '{}' gave status {}", trial, status));
  }
  return shell;
}

pid_t spawn_shell(const std::string& shell, const std::string& command,
                  const std::array<int, 3>& streams) {
  const std::string name = std::filesystem::path(shell).filename();
  std::vector<std::string> arguments{name};
  // Bash reads ~/.bashrc even with -c, if its environment suggests that ssh started it.
  if (name == "bash") arguments.emplace_back("--norc");
  arguments.emplace_back("-c");
  // Only where the command would pass for an option, since csh and fish do not accept this.
  if (command.starts_with('-') || command.starts_with('+')) arguments.emplace_back("--");
  arguments.push_back(command);
  return spawn(shell.c_str(), arguments, streams);
}

}  // namespace farm
