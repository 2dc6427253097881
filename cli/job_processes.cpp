#include "job_processes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <vector>

#include "system.hpp"

namespace cli {
namespace {

// Not every kernel has /proc/PID/task/TID/children, so children are found among all processes.
std::vector<pid_t> all_processes() {
  std::vector<pid_t> processes;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    if (const pid_t pid = std::atoi(entry.path().filename().c_str()); pid > 0) {
      processes.push_back(pid);
    }
  }
  return processes;
}

/// The defaults describe a process that has gone.
struct ProcessStat {
  char state = 'X';
  pid_t parent = 0;
  bool is_srun = false;

  [[nodiscard]] bool has_ended() const { return state == 'Z' || state == 'X'; }
  [[nodiscard]] bool is_own_child() const { return parent == getpid(); }
};

ProcessStat stat_of(pid_t process) {
  std::string text;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), text, '\0');
  ProcessStat stat;
  // The program's name comes first, in brackets, and may hold any character.
  std::istringstream(text.substr(text.rfind(')') + 1)) >> stat.state >> stat.parent;
  stat.is_srun = text.starts_with(fmt::format("{} (srun) ", process));
  return stat;
}

// The tasks of an srun are not its descendants. It kills them on SIGTERM, but not if it is killed.
void end_slurm_steps(pid_t session) {
  std::vector<pid_t> sruns = all_processes();
  std::erase_if(sruns, [&](pid_t pid) { return getsid(pid) != session || !stat_of(pid).is_srun; });
  if (sruns.empty()) return;
  // Its shell must not go on to the next command meanwhile.
  for (const pid_t process : all_processes()) {
    if (getsid(process) == session) kill(process, stat_of(process).is_srun ? SIGTERM : SIGSTOP);
  }
  const double deadline = monotonic_seconds() + 5;
  const auto has_ended = [](pid_t pid) { return stat_of(pid).has_ended(); };
  while (!std::ranges::all_of(sruns, has_ended) && monotonic_seconds() < deadline)
    poll_for({}, 0.01);
}

}  // namespace

void kill_descendants(const std::function<void(pid_t session)>& on_kill) {
  // Each round kills this process's children, which makes their children its own.
  siginfo_t any{};
  for (bool killed_any = true;
       killed_any && waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) == 0;) {
    killed_any = false;
    for (const pid_t process : all_processes()) {
      if (!stat_of(process).is_own_child()) continue;
      const pid_t session = getsid(process);
      if (kill(process, SIGKILL) != 0) continue;
      killed_any = true;
      int wait_status = 0;
      TEMP_FAILURE_RETRY(waitpid(process, &wait_status, 0));
      if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL) on_kill(session);
    }
  }
}

std::vector<pid_t> descendants() {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t process : all_processes()) children.emplace(stat_of(process).parent, process);
  std::vector<pid_t> found{getpid()};
  for (std::size_t next = 0; next < found.size(); ++next) {
    while (const auto child = children.extract(found[next])) found.push_back(child.mapped());
  }
  found.erase(found.begin());
  return found;
}

bool is_stopped(pid_t process) { return stat_of(process).state == 'T'; }

bool JobProcesses::job_has_ended() {
  session_is_empty_ = !reap() || (shell_status_ && !session_has_process());
  return session_is_empty_;
}

JobProcesses::Killed JobProcesses::kill_all() {
  Killed killed;
  if (!reap()) return killed;
  if (!session_is_empty_) {
    killed.part_of_job = true;
    if (is_under_slurm()) end_slurm_steps(shell_);
    kill(-shell_, SIGKILL);
  }
  reap();
  kill_descendants([&](pid_t session) {
    killed.daemons += session != shell_ ? 1 : 0;
    killed.part_of_job |= session == shell_;
  });
  session_is_empty_ = true;
  return killed;
}

bool JobProcesses::reap() {
  while (true) {
    int wait_status = 0;
    const pid_t ended = waitpid(-1, &wait_status, WNOHANG);
    if (ended <= 0) return ended == 0;
    exit_statuses_.insert(exit_status(wait_status));
    if (ended == shell_) shell_status_ = exit_status(wait_status);
  }
}

bool JobProcesses::is_in_session(pid_t process) const {
  if (getsid(process) != shell_) return false;
  // A zombie of our own counts until the next `reap`, since it may have forked after /proc was
  // listed. Any other zombie must not count: its parent may be a daemon that never reaps it.
  const ProcessStat stat = stat_of(process);
  return stat.is_own_child() || !stat.has_ended();
}

bool JobProcesses::session_has_process() {
  if (last_found_in_session_ != 0 && is_in_session(last_found_in_session_)) return true;
  const std::vector<pid_t> processes = all_processes();
  const auto found = std::ranges::find_if(processes, [&](pid_t pid) { return is_in_session(pid); });
  last_found_in_session_ = found == processes.end() ? 0 : *found;
  return last_found_in_session_ != 0;
}

}  // namespace cli
