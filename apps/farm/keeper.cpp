#include "keeper.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <iostream>
#include <sstream>

#include "log.hpp"
#include "spawn.hpp"
#include "supervisor.hpp"
#include "text_file.hpp"

namespace farm {
namespace {

// It does not match "rivno-farm", so killing the ranks by name leaves the keepers to kill the jobs.
constexpr const char* keeper_name = "farm-keeper";
constexpr int socket_to_rank = STDIN_FILENO;

// The rank sends a job as one line. The keeper replies with one of these, or an error message.
constexpr std::string_view job_succeeded = "succeeded";
constexpr std::string_view job_failed = "failed";

// Ignores errors: the next `receive_line` reports that the peer has gone.
void send_line(int socket, std::string_view text) {
  const std::string line = fmt::format("{}\n", text);
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = TEMP_FAILURE_RETRY(send(socket, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (count < 0) return;
    rest.remove_prefix(count);
  }
}

std::optional<std::string> receive_line(int socket) {
  std::string line;
  for (std::array<char, 4096> block{}; !line.ends_with('\n');) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(socket, block.data(), block.size()));
    if (count <= 0) return std::nullopt;
    line.append(block.data(), count);
  }
  line.pop_back();
  return line;
}

std::optional<Job> receive_job() {
  const auto line = receive_line(socket_to_rank);
  if (!line) return std::nullopt;
  std::istringstream fields(*line);
  Job job;
  std::getline((fields >> job.line >> job.copy).ignore(), job.command);
  return job;
}

void report_background_wait(const Job& job) {
  std::cerr << fmt::format(
      "rivno-farm: the job on line {}, {}, on {}: its shell has ended, and it is waiting only for "
      "its background processes\n",
      job.line, cli::shown(job.command), host_name());
}

void serve(const Settings& settings) {
  Log log = Log::join(settings.log_path, settings.log_heading);
  Supervisor supervisor(socket_to_rank, settings);
  while (const auto job = receive_job()) {
    bool reported = false;
    const auto report_once = [&] {
      if (!std::exchange(reported, true)) report_background_wait(*job);
    };
    std::optional<Attempt> last;
    std::int64_t attempts = 0;
    do {
      last = supervisor.run(job->command, report_once);
      if (!last) return;
    } while (++attempts <= settings.retries && !last->succeeded());
    log.append(record_of(*job, *last, attempts));
    send_line(socket_to_rank, last->succeeded() ? job_succeeded : job_failed);
  }
}

}  // namespace

Keeper::Keeper(const Settings& settings) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "cannot make a socket");
  socket_ = Descriptor(ends[0]);
  const Descriptor keeper_end(ends[1]);
  // Its own session protects it from launchers, which kill a rank's whole process group.
  process_ = spawn("/proc/self/exe",
                   {keeper_name, settings.log_path, settings.log_heading, settings.shell,
                    fmt::format("{} {} {}", settings.retries, settings.timeout_seconds,
                                settings.max_output_bytes)},
                   {keeper_end.get(), STDOUT_FILENO, STDERR_FILENO});
}

Keeper::~Keeper() {
  socket_ = Descriptor();
  TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
}

bool Keeper::run(const Job& job) {
  send_line(socket_.get(), fmt::format("{} {} {}", job.line, job.copy, job.command));
  const std::string answer = receive_line(socket_.get()).value_or("its keeper process was stopped");
  if (answer == job_succeeded || answer == job_failed) return answer == job_succeeded;
  throw std::runtime_error(fmt::format("the job on line {}: {}", job.line, answer));
}

bool is_keeper(std::span<char*> arguments) {
  return arguments.size() == 5 && std::string_view(arguments[0]) == keeper_name;
}

int keeper_main(std::span<char*> arguments) {
  prctl(PR_SET_NAME, keeper_name);
  // Writing the log past `ulimit -f` then fails with an error, instead of killing this process.
  std::signal(SIGXFSZ, SIG_IGN);
  // Nor may a closed standard error kill it while a job runs.
  std::signal(SIGPIPE, SIG_IGN);
  Settings settings{arguments[1], arguments[2], arguments[3]};
  std::istringstream(arguments[4]) >> settings.retries >> settings.timeout_seconds >>
      settings.max_output_bytes;
  try {
    serve(settings);
    return 0;
  } catch (const std::exception& error) {
    send_line(socket_to_rank, error.what());
    return 1;
  }
}

}  // namespace farm
