#include "command.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <tuple>

#include "child_process.hpp"
#include "command_line.hpp"
#include "variables.hpp"

namespace tracer {
namespace {

namespace fs = std::filesystem;

constexpr const char* introduction =
    R"(Usage: mpirun -n RANKS rivno trace [FLAGS] -- PROGRAM [ARGUMENT...]

Runs an unmodified MPI program, and records the bytes and messages between each pair of ranks, and
what each rank sends over time. The exit status is the program's.

Example:
  mpirun -n 16 rivno trace -o flows.json -- ./solver input.dat
  rivno flows flows.json -o flows.html

)";

struct Launch {
  std::string output = "flows.json";
  std::vector<std::string> program;
};

/// Also true with no launcher, or with an unknown one.
bool is_first_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"}) {
    if (const char* rank = std::getenv(name)) return std::string_view(rank) == "0";
  }
  return true;
}

std::string checked_output(const Launch& launch) {
  const auto refusal = [&](const std::string& cause) {
    return cli::UsageError(fmt::format("cannot write '{}': {}", launch.output, cause));
  };
  std::error_code error;
  const fs::path path = fs::weakly_canonical(fs::absolute(launch.output), error);
  if (error) throw refusal(error.message());
  if (!path.has_filename() || (fs::exists(path) && !fs::is_regular_file(path))) {
    throw refusal("it is not a regular file");
  }
  for (const std::string& word : launch.program) {
    for (const std::string& name : {word, word.substr(word.find('=') + 1)}) {
      if (fs::equivalent(path, name, error)) throw refusal("the program's command line has it too");
    }
  }
  return path;
}

Launch read_launch(cli::CommandLine& line, const std::vector<std::string>& arguments) {
  Launch launch;
  line.flag("output,o", launch.output, {}, "the trace");
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes == arguments.end()) line.argument("PROGRAM", launch.program, "and its arguments");
  line.parse({arguments.begin(), dashes});
  if (line.given("help")) return launch;
  if (line.given("json")) throw cli::UsageError("--json has no use here: the program prints");
  if (dashes != arguments.end()) launch.program.assign(dashes + 1, arguments.end());
  if (launch.program.empty()) throw cli::UsageError("missing PROGRAM; see --help");
  launch.output = checked_output(launch);
  return launch;
}

void append_to_variable(const char* name, const std::string& item) {
  const char* const old = std::getenv(name);
  setenv(name, (old != nullptr && *old != '\0' ? old + (':' + item) : item).c_str(), 1);
}

/// After any other library, so that another profiler still works.
void preload() {
  const fs::path library = fs::weakly_canonical(fs::read_symlink("/proc/self/exe").parent_path() /
                                                RIVNO_TRACER_FROM_TOOL);
  if (!fs::exists(library)) {
    throw std::runtime_error(fmt::format("the tracer '{}' is missing", library.string()));
  }
  if (library.string().find(':') != std::string::npos) {
    throw std::runtime_error(fmt::format("cannot preload '{}': it has a colon", library.string()));
  }
  // A space divides LD_PRELOAD, but not the search path.
  const bool has_space = library.string().find(' ') != std::string::npos;
  if (has_space) append_to_variable("LD_LIBRARY_PATH", library.parent_path());
  append_to_variable("LD_PRELOAD", has_space ? library.filename() : library);
  // AddressSanitizer would refuse to start behind a library, though this one takes none of its
  // calls.
  append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/// Changes when a new file takes the name.
auto identity_of(const std::string& path) {
  struct stat file{};
  stat(path.c_str(), &file);
  return std::tuple(file.st_ino, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

}  // namespace

std::string command(const std::vector<std::string>& arguments) {
  cli::CommandLine line;
  Launch launch;
  try {
    launch = read_launch(line, arguments);
  } catch (const cli::UsageError&) {
    // The first rank says why, and must not be killed for another's failure before it has.
    if (is_first_rank()) throw;
    return "";
  }
  if (line.given("help")) return is_first_rank() ? introduction + line.help() : "";

  preload();
  setenv(output_variable, launch.output.c_str(), 1);
  if (!is_first_rank()) cli::exec_program(launch.program);
  const auto old_file = identity_of(launch.output);
  const int status = cli::run_as_child(launch.program);
  const bool has_said_why = WIFEXITED(status) && WEXITSTATUS(status) == 2;
  if (identity_of(launch.output) == old_file && !has_said_why) {
    fmt::print(stderr,
               "rivno: no trace was written to '{}'; the program must call MPI_Init and "
               "MPI_Finalize in a shared MPI library\n",
               launch.output);
  }
  cli::exit_with_status(status);
}

}  // namespace tracer
