#include "helper_process.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <rivno/cores.hpp>
#include <sstream>

#include "cancel.hpp"
#include "held_records.hpp"
#include "spawn.hpp"
#include "supervisor.hpp"
#include "text_file.hpp"

namespace farm {
namespace {

// The name that `ps` shows. It does not match "rivno-farm", so killing the ranks by name leaves the
// helpers alive to kill the jobs.
constexpr const char* helper_name = "farm-keeper";
constexpr int socket_to_rank = STDIN_FILENO;

// Requests and replies are lines. The rank sends a job or `finish_request`, and the helper replies
// with an outcome. At any time the helper may instead send an error message and exit.
constexpr std::string_view finish_request = "finish";
/// The fields of a `JobOutcome` follow it, each as 0 or 1.
constexpr std::string_view job_ended = "ended ";
constexpr std::string_view all_logged = "logged";

constexpr std::size_t max_held_bytes = 64 << 20;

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

/// An error message that came right after a reply takes its place.
std::string receive_reply(int socket) {
  const std::string lines = receive_line(socket).value_or("its keeper process was stopped");
  return lines.substr(lines.rfind('\n') + 1);
}

/// Gives nothing if the farm was cancelled.
std::optional<std::string> receive_request(const CancelMonitor& cancel, HeldRecords& records) {
  while (true) {
    std::array events{cancel.stop_signal_event(), cli::readable(socket_to_rank)};
    cli::poll_for(events, records.seconds_until_due());
    if (events[0].revents != 0) return std::nullopt;
    records.write_due();
    if (events[1].revents != 0) return receive_line(socket_to_rank);
  }
}

Job parse_job(const std::string& request) {
  std::istringstream fields(request);
  Job job;
  std::getline((fields >> job.line >> job.copy).ignore(), job.command);
  return job;
}

/// Writes records as they become due, until at most `bytes` are held. False if cancelled first.
bool write_down_to(std::size_t bytes, const CancelMonitor& cancel, HeldRecords& records) {
  while (records.bytes() > bytes) {
    if (cancel.is_cancelled_within(records.seconds_until_due())) return false;
    records.write_due();
  }
  return true;
}

void report_background_wait(const Job& job) {
  std::cerr << fmt::format(
      "rivno-farm: the job on line {}, {}, on {}: its shell has ended, and it is waiting only for "
      "its background processes\n",
      job.line, cli::shown(job.command), cli::host_name());
}

void serve_rank(const Settings& settings, CancelMonitor& cancel, HeldRecords& records) {
  Supervisor supervisor(settings, cancel, records);
  while (const auto request = receive_request(cancel, records)) {
    if (*request == finish_request) {
      if (write_down_to(0, cancel, records)) send_line(socket_to_rank, all_logged);
      return;
    }
    const Job job = parse_job(*request);
    bool reported = false;
    const auto report_once = [&] {
      if (!std::exchange(reported, true)) report_background_wait(job);
    };
    std::optional<Attempt> last;
    std::int64_t attempts = 0;
    double due = 0;
    do {
      last = supervisor.run(job.command, report_once);
      if (!last) return;
      due = std::max(due, cancel.end_of_grace(*last));
    } while (++attempts <= settings.retries && !last->succeeded());
    records.add(record_of(job, *last, attempts), due);
    if (!write_down_to(max_held_bytes, cancel, records)) return;
    send_line(socket_to_rank,
              fmt::format("{}{:d} {:d}", job_ended, last->succeeded(), last->daemons_killed > 0));
  }
}

void serve(const Settings& settings) {
  HeldRecords records(Log::join(settings.log_path, settings.log_heading));
  CancelMonitor cancel(socket_to_rank);
  serve_rank(settings, cancel, records);
  while (settings.logs_after_rank && records.bytes() > 0) {
    std::array stop{cancel.stop_signal_event()};
    if (TEMP_FAILURE_RETRY(cli::poll_for(stop, records.seconds_until_due())) > 0) return;
    records.write_due();
  }
}

std::vector<std::string> variables_for(const Slot& slot) {
  // Open MPI 4 and 5 would bind every job's ranks to the host's first cores.
  std::vector<std::string> variables{"OMPI_MCA_hwloc_base_binding_policy=none",
                                     "PRTE_MCA_hwloc_default_binding_policy=none"};
  // OpenBLAS and MKL follow it too, unless their own variables are set.
  if (std::getenv("OMP_NUM_THREADS") == nullptr) {
    const auto cores = slot.cores.empty() ? rivno::cores_of_worker() : std::ssize(slot.cores);
    variables.push_back(fmt::format("OMP_NUM_THREADS={}", cores));
    // A job that uses Rivno then divides that number among its workers.
    variables.push_back(fmt::format("RIVNO_FARM_THREADS={}", cores));
  }
  if (!slot.gpus.empty())
    variables.push_back(fmt::format("CUDA_VISIBLE_DEVICES={}", fmt::join(slot.gpus, ",")));
  return variables;
}

}  // namespace

HelperProcess::HelperProcess(const Settings& settings, const Slot& slot) {
  std::array<int, 2> ends{};
  cli::checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()),
               "cannot make a socket");
  socket_ = cli::Descriptor(ends[0]);
  const cli::Descriptor helper_end(ends[1]);
  // Its own session protects it from launchers, which kill a rank's whole process group.
  process_ = spawn("/proc/self/exe",
                   {helper_name, settings.log_path, settings.log_heading, settings.shell,
                    fmt::format("{} {} {} {:d}", settings.retries, settings.timeout_seconds,
                                settings.max_output_bytes, settings.logs_after_rank)},
                   {helper_end.get(), STDOUT_FILENO, STDERR_FILENO}, variables_for(slot));
  if (!slot.cores.empty()) confine(process_, slot.cores);
}

HelperProcess::~HelperProcess() {
  // After an error elsewhere in the farm, the jobs that ended here still get their records.
  finish();
  TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
}

JobOutcome HelperProcess::run(const Job& job) {
  send_line(socket_.get(), fmt::format("{} {} {}", job.line, job.copy, job.command));
  const std::string answer = receive_reply(socket_.get());
  if (!answer.starts_with(job_ended)) {
    throw std::runtime_error(fmt::format("the job on line {}: {}", job.line, answer));
  }
  JobOutcome outcome;
  std::istringstream(answer.substr(job_ended.size())) >> outcome.succeeded >>
      outcome.had_daemons_killed;
  return outcome;
}

std::string HelperProcess::finish() {
  if (socket_.get() < 0) return "";
  send_line(socket_.get(), finish_request);
  const std::string answer = receive_reply(socket_.get());
  socket_ = cli::Descriptor();
  return answer == all_logged ? "" : "a worker's last jobs were not logged: " + answer;
}

bool is_helper_process(std::span<char*> arguments) {
  return arguments.size() == 5 && std::string_view(arguments[0]) == helper_name;
}

int helper_main(std::span<char*> arguments) {
  prctl(PR_SET_NAME, helper_name);
  // Writing the log past `ulimit -f` then fails with an error, instead of killing this process.
  std::signal(SIGXFSZ, SIG_IGN);
  // Nor may a closed standard error kill it while a job runs.
  std::signal(SIGPIPE, SIG_IGN);
  Settings settings{arguments[1], arguments[2], arguments[3]};
  std::istringstream(arguments[4]) >> settings.retries >> settings.timeout_seconds >>
      settings.max_output_bytes >> settings.logs_after_rank;
  try {
    serve(settings);
    return 0;
  } catch (const std::exception& error) {
    send_line(socket_to_rank, error.what());
    return 1;
  }
}

}  // namespace farm
