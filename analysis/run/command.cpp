#include "command.hpp"

#include <fmt/format.h>

#include "command_line.hpp"
#include "messages.hpp"
#include "supervisor.hpp"

namespace run {
namespace {

constexpr const char* run_introduction =
    R"(Usage: rivno run --checkpoint=FILE [FLAGS] -- PROGRAM [ARGUMENT...]

Runs a program that uses Rivno under mpirun or srun. When a rank or a host dies or freezes, it starts
the program again from its last checkpoint, on the hosts that still answer. The exit status is the
program's, or 75 if the job has stopped and the same command will go on with it.

Example:
  rivno run -n 64 --hostfile=hosts.txt --checkpoint=app.ckpt -- ./app input.dat

)";

constexpr const char* resize_introduction = R"(Usage: rivno resize CHECKPOINT -n RANKS

Tells the `rivno run` that has this checkpoint to save its work, and to go on with that many ranks.

Example:
  rivno resize app.ckpt -n 128

)";

constexpr cli::Range<std::int64_t> rank_counts{1, 1'000'000};

void add_text_flag(cli::CommandLine& line, const std::string& name, const std::string& value_name,
                   std::string& value, const std::string& example, const std::string& help) {
  const auto set = [&value](const std::string& text) { return !(value = text).empty(); };
  line.custom_flag(name, value_name, set, "such as " + example, help);
}

/// Otherwise a socket or a pipe would take the number of one that is closed.
void open_standard_streams() {
  int opened = 0;
  while ((opened = open("/dev/null", O_RDWR)) >= 0 && opened <= STDERR_FILENO) continue;
  close(opened);
}

}  // namespace

std::string command(const std::vector<std::string>& arguments) {
  const char* const variable = std::getenv("RIVNO_CHECKPOINT");
  std::string checkpoint = variable != nullptr ? variable : "";
  std::int64_t ranks = 0;
  std::string host_list;
  std::string host_path;
  std::string launcher;
  double silence = 60;
  std::vector<std::string> program;
  cli::CommandLine line;
  line.flag("checkpoint", checkpoint, {}, "required: where the work is saved, which all hosts see");
  line.flag("ranks,n", ranks, rank_counts, "how many; by default one in each slot or on each host");
  add_text_flag(line, "hosts", "HOSTS", host_list, "ash,elm or ash:16,elm:8", "names and slots");
  line.flag("hostfile", host_path, {}, "the hosts, one a line; the job follows its changes");
  line.flag("silence", silence, {1, 1e6}, "seconds after which a silent rank or host is dead");
  add_text_flag(line, "launcher", "COMMAND", launcher, "'mpirun -x OMP_NUM_THREADS'",
                "in place of mpirun, or of srun in an allocation");
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes == arguments.end()) line.argument("PROGRAM", program, "after --, with its arguments");
  line.parse({arguments.begin(), dashes});
  if (line.given("help")) return run_introduction + line.help();
  if (line.given("json")) throw cli::UsageError("--json has no use here: the program prints");
  if (dashes != arguments.end()) program.assign(dashes + 1, arguments.end());
  if (program.empty()) throw cli::UsageError("missing PROGRAM; see --help");
  if (checkpoint.empty()) throw cli::UsageError("missing --checkpoint=FILE; see --help");
  if (!host_list.empty() && !host_path.empty())
    throw cli::UsageError("--hosts and --hostfile both name the hosts; give only one");

  open_standard_streams();
  std::optional<HostFile> host_file;
  if (!host_path.empty()) host_file.emplace(host_path);
  const bool are_named = host_file || !host_list.empty();
  const std::optional<cli::HostList> hosts = host_file   ? host_file->hosts()
                                             : are_named ? cli::parse_host_list(host_list)
                                                         : hosts_of_allocation();
  const int status =
      Supervisor({program, checkpoint, silence, Launcher(launcher),
                  HostPool(hosts.value_or(cli::HostList{{"localhost"}, {}}), int(ranks), are_named),
                  host_file, !hosts})
          .run();
  std::exit(status);
}

std::string resize_command(const std::vector<std::string>& arguments) {
  std::string checkpoint;
  std::int64_t ranks = 0;
  cli::CommandLine line;
  line.argument("CHECKPOINT", checkpoint, "that of a running job");
  line.flag("ranks,n", ranks, rank_counts, "required: how many");
  line.parse(arguments);
  if (line.given("help")) return resize_introduction + line.help();
  if (ranks == 0) throw cli::UsageError("missing -n RANKS; see --help");

  Message answer =
      greet(address_of_job(checkpoint), fmt::format("{} {}", greeting::resize, ranks), 30).answer;
  if (answer.word != order::accepted) throw cli::UsageError(answer.rest());
  const int possible = answer.next<int>();
  if (line.given("json")) return fmt::format("{{\"ranks\":{}}}\n", possible);
  return fmt::format("ranks: {}{}\n", possible,
                     possible < ranks ? ", until more hosts answer" : "");
}

}  // namespace run
