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

// Signals become bytes in pipes, so that one poll waits for everything.
struct SignalPipes {
  Pipe child_ended{O_NONBLOCK};
  Pipe stop_signal{O_NONBLOCK};
};

SignalPipes& signal_pipes() {
  static SignalPipes pipes;
  return pipes;
}

void note_signal(int signal) {
  const int saved = errno;
  const Pipe& pipe = signal == SIGCHLD ? signal_pipes().child_ended : signal_pipes().stop_signal;
  [[maybe_unused]] const auto written = write(pipe.writer.get(), "!", 1);
  errno = saved;
}

void drain(int reader) {
  std::array<char, 256> bytes{};
  while (read(reader, bytes.data(), bytes.size()) == std::ssize(bytes)) continue;
}

constexpr double background_report_seconds = 3;

}  // namespace

Supervisor::Supervisor(int rank_socket, const Settings& settings)
    : rank_socket_(rank_socket), settings_(settings), dev_null_(open_dev_null()) {
  checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "cannot adopt orphaned processes");
  set_close_on_exec_for_all();
  // A handler must not be the first to ask for them.
  signal_pipes();
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART | SA_NOCLDSTOP;
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    sigaction(signal, &action, nullptr);
  }
}

std::optional<Attempt> Supervisor::run(const std::string& command,
                                       const std::function<void()>& on_background_wait) {
  if (is_stopped_within(0)) return std::nullopt;
  const double began = monotonic_seconds();
  const double deadline =
      settings_.timeout_seconds > 0 ? began + settings_.timeout_seconds : INFINITY;
  const int child_ended = signal_pipes().child_ended.reader.get();
  Attempt attempt;
  // The writing ends stay open here, so that no end of file wakes the poll.
  Pipe out;
  Pipe err;
  for (const Pipe* pipe : {&out, &err}) fcntl(pipe->reader.get(), F_SETFL, O_NONBLOCK);
  JobProcesses processes(
      spawn_shell(settings_.shell, command, {dev_null_.get(), out.writer.get(), err.writer.get()}));
  double shell_ended = INFINITY;
  while (!processes.job_has_ended()) {
    const double now = monotonic_seconds();
    attempt.timed_out = now >= deadline;
    if (attempt.timed_out) break;
    double wait_seconds = 3600;
    if (processes.shell_status()) {
      shell_ended = std::min(shell_ended, now);
      if (now - shell_ended >= background_report_seconds) on_background_wait();
      // Look again soon at first, since a daemon may be just about to leave the session.
      wait_seconds = std::clamp(now - shell_ended, 0.001, 0.1);
    }
    std::array events{readable(rank_socket_), readable(signal_pipes().stop_signal.reader.get()),
                      readable(out.reader.get()), readable(err.reader.get()),
                      readable(child_ended)};
    poll_for(events, std::min(wait_seconds, deadline - now));
    if (events[0].revents != 0 || events[1].revents != 0) return std::nullopt;
    if (events[2].revents != 0) collect(out.reader, attempt.out);
    if (events[3].revents != 0) collect(err.reader, attempt.err);
    drain(child_ended);
  }
  attempt.seconds = monotonic_seconds() - began;
  const JobProcesses::Killed killed = processes.kill_all();
  attempt.status =
      attempt.timed_out || killed.part_of_job ? 128 + SIGKILL : *processes.shell_status();
  attempt.daemons_killed = killed.daemons;
  collect(out.reader, attempt.out);
  collect(err.reader, attempt.err);
  // A batch system signals every process, and may reach the job first. That is not its failure.
  const bool terminated = attempt.status == 128 + SIGTERM || attempt.status == 128 + SIGINT;
  if (terminated && is_stopped_within(500)) return std::nullopt;
  return attempt;
}

bool Supervisor::is_stopped_within(int milliseconds) const {
  std::array events{readable(rank_socket_), readable(signal_pipes().stop_signal.reader.get())};
  return TEMP_FAILURE_RETRY(poll(events.data(), events.size(), milliseconds)) > 0;
}

void Supervisor::collect(const Descriptor& reader, Output& output) {
  const ssize_t count = read(reader.get(), buffer_.data(), buffer_.size());
  if (count <= 0) return;
  output.bytes += count;
  const std::int64_t room = settings_.max_output_bytes - std::ssize(output.kept);
  output.kept.append(buffer_.data(), std::min<std::int64_t>(count, room));
}

}  // namespace farm
