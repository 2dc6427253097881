#include "supervisor.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "job_processes.hpp"
#include "shell.hpp"
#include "spawn.hpp"

namespace farm {
namespace {

constexpr double background_report_seconds = 3;

}  // namespace

Supervisor::Supervisor(const Settings& settings, const CancelMonitor& cancel, HeldRecords& records)
    : settings_(settings), cancel_(cancel), records_(records), child_ended_({SIGCHLD}) {
  cli::checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "cannot adopt orphaned processes");
  set_close_on_exec_for_all();
}

std::optional<Attempt> Supervisor::run(const std::string& command,
                                       const std::function<void()>& on_background_wait) {
  if (cancel_.is_cancelled_within(0)) return std::nullopt;
  const double began = cli::monotonic_seconds();
  const double deadline =
      settings_.timeout_seconds > 0 ? began + settings_.timeout_seconds : INFINITY;
  Attempt attempt;
  // The writing ends stay open here, so that no end of file wakes the poll.
  cli::Pipe out;
  cli::Pipe err;
  for (const cli::Pipe* pipe : {&out, &err}) fcntl(pipe->reader.get(), F_SETFL, O_NONBLOCK);
  cli::JobProcesses processes(
      spawn_shell(settings_.shell, command, {dev_null_.get(), out.writer.get(), err.writer.get()}));
  double shell_ended = INFINITY;
  while (!processes.job_has_ended()) {
    const double now = cli::monotonic_seconds();
    attempt.timed_out = now >= deadline;
    if (attempt.timed_out) break;
    double wait_seconds = INFINITY;
    if (processes.shell_status()) {
      shell_ended = std::min(shell_ended, now);
      if (now - shell_ended >= background_report_seconds) on_background_wait();
      // Look again soon at first, since a daemon may be just about to leave the session.
      wait_seconds = std::clamp(now - shell_ended, 0.001, 0.1);
    }
    const auto [rank_ended, stop_signal] = cancel_.events();
    std::array events{rank_ended, stop_signal, cli::readable(out.reader.get()),
                      cli::readable(err.reader.get()), child_ended_.event()};
    cli::poll_for(events, std::min({wait_seconds, deadline - now, records_.seconds_until_due()}));
    if (events[0].revents != 0 || events[1].revents != 0) return std::nullopt;
    if (events[2].revents != 0) collect(out.reader, attempt.out);
    if (events[3].revents != 0) collect(err.reader, attempt.err);
    if (events[4].revents != 0) child_ended_.clear();
    records_.write_due();
  }
  attempt.seconds = cli::monotonic_seconds() - began;
  attempt.exit_statuses = processes.exit_statuses();
  const cli::JobProcesses::Killed killed = processes.kill_all();
  attempt.status =
      attempt.timed_out || killed.part_of_job ? 128 + SIGKILL : *processes.shell_status();
  attempt.daemons_killed = killed.daemons;
  collect(out.reader, attempt.out);
  collect(err.reader, attempt.err);
  return attempt;
}

void Supervisor::collect(const cli::Descriptor& reader, Output& output) {
  const ssize_t count = read(reader.get(), buffer_.data(), buffer_.size());
  if (count <= 0) return;
  output.bytes += count;
  const std::int64_t room = settings_.max_output_bytes - std::ssize(output.kept);
  output.kept.append(buffer_.data(), std::min<std::int64_t>(count, room));
}

}  // namespace farm
