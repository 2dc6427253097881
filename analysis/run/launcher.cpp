#include "launcher.hpp"

#include <fmt/format.h>

#include <boost/program_options/parsers.hpp>
#include <csignal>
#include <fstream>
#include <sstream>

#include "child_process.hpp"
#include "command_line.hpp"
#include "files/topology_file.hpp"
#include "messages.hpp"
#include "system.hpp"

namespace run {
namespace {

/// From a text such as `2(x3),1`.
std::vector<int> tasks_of_nodes(const char* text) {
  std::vector<int> tasks;
  std::istringstream list(text != nullptr ? text : "");
  for (std::string item; std::getline(list, item, ',');) {
    const std::size_t times = item.find('x');
    tasks.insert(tasks.end(), times == item.npos ? 1 : std::stoi(item.substr(times + 1)),
                 std::stoi(item));
  }
  return tasks;
}

std::vector<std::string> launcher_words(const std::string& command) try {
  std::vector<std::string> words = boost::program_options::split_unix(command);
  if (words.empty()) words.emplace_back(cli::is_under_slurm() ? "srun" : "mpirun");
  return words;
} catch (const std::exception& error) {
  throw cli::UsageError(fmt::format("--launcher: {}", error.what()));
}

std::string version_text(const std::string& program) {
  cli::Pipe pipe;
  const pid_t child = cli::start_child({program, "--version"}, SIGKILL, [&] {
    dup2(cli::open_dev_null().get(), STDIN_FILENO);
    dup2(pipe.writer.get(), STDOUT_FILENO);
    dup2(pipe.writer.get(), STDERR_FILENO);
  });
  pipe.writer = cli::Descriptor();
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(pipe.reader.get(), block.data(), block.size())) > 0;)
    text.append(block.data(), count);
  waitpid(child, nullptr, 0);
  return text;
}

}  // namespace

std::optional<cli::HostList> hosts_of_allocation() {
  const char* const nodes = std::getenv("SLURM_JOB_NODELIST");
  if (!cli::is_under_slurm() || nodes == nullptr) return std::nullopt;
  cli::HostList hosts{rivno::detail::expand_slurm_hosts(nodes), {}};
  if (std::getenv("SLURM_NTASKS") != nullptr)
    hosts.slots = tasks_of_nodes(std::getenv("SLURM_TASKS_PER_NODE"));
  if (hosts.slots.size() != hosts.names.size()) hosts.slots.clear();
  return hosts;
}

Launcher::Launcher(const std::string& command)
    : words_(launcher_words(command)),
      kind_(find_kind()),
      monitor_(std::filesystem::read_symlink("/proc/self/exe").replace_filename("rivno-monitor")) {
  if (access(monitor_.c_str(), X_OK) != 0)
    cli::checked(-1, fmt::format("cannot run '{}'", monitor_.string()));
  setenv(rank_variable,
         kind_ == Kind::hydra      ? "PMI_RANK"
         : kind_ == Kind::open_mpi ? "OMPI_COMM_WORLD_RANK"
                                   : "SLURM_PROCID",
         1);
}

Launcher::Kind Launcher::find_kind() const {
  std::string text;
  try {
    text = version_text(name());
  } catch (const cli::UsageError& error) {
    throw cli::UsageError(fmt::format("{}; name the launcher with --launcher", error.what()));
  }
  if (text.find("HYDRA") != text.npos) return Kind::hydra;
  if (text.find("Open MPI") != text.npos || text.find("OpenRTE") != text.npos)
    return Kind::open_mpi;
  if (!text.starts_with("slurm") && std::filesystem::path(name()).filename() != "srun") {
    throw cli::UsageError(fmt::format(
        "'{} --version' shows neither MPICH's nor Open MPI's mpirun, nor srun; name one of those "
        "with --launcher",
        name()));
  }
  if (cli::is_under_slurm()) return Kind::slurm;
  throw cli::UsageError("srun needs an allocation; start rivno run under sbatch or salloc");
}

void Launcher::write_host_file(const Launch& launch) const {
  std::ofstream file(launch.host_file);
  for (const auto& [host, ranks] : launch.layout) {
    if (kind_ == Kind::hydra) file << host << ':' << ranks << '\n';
    if (kind_ == Kind::open_mpi) file << host << " slots=" << ranks << '\n';
    for (int rank = 0; kind_ == Kind::slurm && rank < ranks; ++rank) file << host << '\n';
  }
  if (!file.flush()) cli::checked(-1, fmt::format("cannot write '{}'", launch.host_file.string()));
}

std::vector<std::string> Launcher::flags_for(const Launch& launch) const {
  const std::string ranks = std::to_string(ranks_of(launch.layout));
  const auto is_given = [&](std::string_view flag) {
    return std::ranges::any_of(words_,
                               [&](const auto& word) { return word.find(flag) != word.npos; });
  };
  std::vector<std::string> flags;
  if (kind_ == Kind::hydra) {
    // Hydra prints some messages on its standard output, so the ranks' own must go another way.
    flags = {"-f", launch.host_file, "-outfile-pattern",
             fmt::format("/proc/{}/fd/{}", getpid(), launch.output)};
  } else if (kind_ == Kind::open_mpi) {
    flags = {"--hostfile", launch.host_file, "-x", "PATH"};
    if (!is_given("-bind-to")) flags.insert(flags.end(), {"--bind-to", "none"});
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string variable = *entry;
      if (variable.starts_with("RIVNO_"))
        flags.insert(flags.end(), {"-x", variable.substr(0, variable.find('='))});
    }
  } else {
    // The step before may still hold the CPUs, if it has a node that does not answer.
    flags = {"--no-kill",
             "--overlap",
             "--overcommit",
             "--export=ALL",
             "--distribution=arbitrary",
             fmt::format("--nodes={}", launch.layout.size())};
    if (!is_given("--cpu-bind")) flags.emplace_back("--cpu-bind=none");
  }
  flags.insert(flags.end(), {"-n", ranks});
  return flags;
}

pid_t Launcher::start(const Launch& launch) const {
  write_host_file(launch);
  std::vector<std::string> words = words_;
  std::ranges::copy(flags_for(launch), std::back_inserter(words));
  words.push_back(monitor_);
  std::ranges::copy(launch.monitor_arguments, std::back_inserter(words));
  return cli::start_child(words, SIGTERM, [&] {
    setsid();
    dup2(launch.input, STDIN_FILENO);
    dup2(kind_ == Kind::hydra ? launch.verdicts : launch.output, STDOUT_FILENO);
    dup2(launch.errors, STDERR_FILENO);
    if (kind_ != Kind::slurm) return;
    setenv("SLURM_HOSTFILE", launch.host_file.c_str(), 1);
    unsetenv("SLURM_NTASKS_PER_NODE");
  });
}

}  // namespace run
