// Tracks and kills the processes of a farm's job, or of a launcher. Those in the first one's
// session are the job itself, and descendants that left the session are daemons.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <vector>

namespace cli {

/// Kills and reaps every descendant that this user may kill, in a process that is a subreaper.
/// `on_kill` gets the session of each that had not ended by itself.
void kill_descendants(const std::function<void(pid_t session)>& on_kill = [](pid_t) {});

/// Of this process.
std::vector<pid_t> descendants();

/// As by SIGSTOP.
bool is_stopped(pid_t process);

/// The calling process must be a subreaper, so that it adopts orphans, and have no other child.
class JobProcesses {
 public:
  struct Killed {
    bool part_of_job = false;
    std::int64_t daemons = 0;
  };

  /// `shell` is a child that leads a new session.
  explicit JobProcesses(pid_t shell) : shell_(shell) {}
  JobProcesses(const JobProcesses&) = delete;
  JobProcesses& operator=(const JobProcesses&) = delete;
  ~JobProcesses() { kill_all(); }

  /// Reaps the children that have ended, and tells whether the session is now empty. No signal
  /// reports that a process left the session, so call this at intervals once the shell has ended.
  bool job_has_ended();

  /// Kills and reaps every descendant that this user may kill.
  Killed kill_all();

  /// Empty while the shell runs.
  [[nodiscard]] std::optional<int> shell_status() const { return shell_status_; }

  /// Of the shell and of the orphans that have been reaped.
  [[nodiscard]] const std::set<int>& exit_statuses() const { return exit_statuses_; }

 private:
  /// Tells whether any child is left.
  bool reap();
  [[nodiscard]] bool is_in_session(pid_t process) const;
  bool session_has_process();

  pid_t shell_;
  std::optional<int> shell_status_;
  std::set<int> exit_statuses_;
  bool session_is_empty_ = false;
  /// Checked first, so that a long wait does not scan /proc again and again.
  pid_t last_found_in_session_ = 0;
};

}  // namespace cli
