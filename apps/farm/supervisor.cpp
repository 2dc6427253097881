#include "supervisor.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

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

pollfd readable(int descriptor) { return {descriptor, POLLIN, 0}; }

// Not every kernel has /proc/PID/task/TID/children.
std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const pid_t pid = std::atoi(entry.path().filename().c_str());
    if (pid <= 0) continue;
    std::string stat;
    std::getline(std::ifstream(entry.path() / "stat"), stat, '\0');
    // The program's name comes first, in brackets, and may hold any character.
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    if (fields >> state >> parent && parent == getpid()) children.push_back(pid);
  }
  return children;
}

/// A command's shell and all its descendants.
class JobProcesses {
 public:
  explicit JobProcesses(pid_t shell) : shell_(shell) {}
  JobProcesses(const JobProcesses&) = delete;
  JobProcesses& operator=(const JobProcesses&) = delete;

  // Those that left the group become this process's children as their parents die, so each round
  // reaches one more generation. It ends when none is left that may be killed.
  ~JobProcesses() {
    if (!reap()) return;
    kill(-shell_, SIGKILL);
    for (bool killed = true; killed && reap();) {
      killed = false;
      for (const pid_t child : own_children()) {
        if (kill(child, SIGKILL) != 0) continue;
        waitpid(child, nullptr, 0);
        killed = true;
      }
    }
  }

  /// Collects those that have ended, and tells whether any lives on.
  bool reap() {
    while (true) {
      int how = 0;
      const pid_t ended = waitpid(-1, &how, WNOHANG);
      if (ended <= 0) return ended == 0;
      if (ended != shell_) continue;
      shell_runs_ = false;
      status_ = exit_status(how);
    }
  }

  [[nodiscard]] bool shell_runs() const { return shell_runs_; }
  /// A shell that still runs is about to be killed.
  [[nodiscard]] int shell_status() const { return status_; }

 private:
  pid_t shell_;
  bool shell_runs_ = true;
  int status_ = 128 + SIGKILL;
};

}  // namespace

Supervisor::Supervisor(int rank_socket) : rank_socket_(rank_socket), dev_null_(open_dev_null()) {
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

std::optional<Attempt> Supervisor::run(const std::string& shell, const std::string& command,
                                       double timeout_seconds, std::size_t max_output_bytes) {
  if (is_stopped_within(0)) return std::nullopt;
  const auto began = std::chrono::steady_clock::now();
  const int child_ended = signal_pipes().child_ended.reader.get();
  Attempt attempt;
  // The writing ends stay open here, so only the shell's end, and no end of file, wakes the poll.
  Pipe out;
  Pipe err;
  for (const Pipe* pipe : {&out, &err}) fcntl(pipe->reader.get(), F_SETFL, O_NONBLOCK);
  {
    JobProcesses processes(
        spawn_shell(shell, command, {dev_null_.get(), out.writer.get(), err.writer.get()}));
    while (processes.shell_runs() && attempt.seconds < timeout_seconds) {
      std::array events{readable(rank_socket_), readable(signal_pipes().stop_signal.reader.get()),
                        readable(out.reader.get()), readable(err.reader.get()),
                        readable(child_ended)};
      const double wait_seconds = std::min(timeout_seconds - attempt.seconds, 3600.0);
      poll(events.data(), events.size(), static_cast<int>(std::ceil(1e3 * wait_seconds)));
      if (events[0].revents != 0 || events[1].revents != 0) return std::nullopt;
      if (events[2].revents != 0) collect(out.reader, attempt.out, max_output_bytes);
      if (events[3].revents != 0) collect(err.reader, attempt.err, max_output_bytes);
      if (read(child_ended, buffer_.data(), buffer_.size()) > 0) processes.reap();
      attempt.seconds =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    }
    attempt.timed_out = processes.shell_runs();
    attempt.status = processes.shell_status();
  }
  collect(out.reader, attempt.out, max_output_bytes);
  collect(err.reader, attempt.err, max_output_bytes);
  // A batch system signals every process, and may reach the job first. That is not its failure.
  const bool terminated = attempt.status == 128 + SIGTERM || attempt.status == 128 + SIGINT;
  if (terminated && is_stopped_within(500)) return std::nullopt;
  return attempt;
}

bool Supervisor::is_stopped_within(int milliseconds) const {
  std::array events{readable(rank_socket_), readable(signal_pipes().stop_signal.reader.get())};
  return TEMP_FAILURE_RETRY(poll(events.data(), events.size(), milliseconds)) > 0;
}

void Supervisor::collect(const Descriptor& reader, Output& output, std::size_t max_bytes) {
  const ssize_t count = read(reader.get(), buffer_.data(), buffer_.size());
  if (count <= 0) return;
  output.bytes += count;
  output.kept.append(buffer_.data(), std::min<std::size_t>(count, max_bytes - output.kept.size()));
}

}  // namespace farm
