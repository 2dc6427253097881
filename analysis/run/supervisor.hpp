// Starts the program again and again, until it has ended by itself or is told to stop.
#pragma once

#include <list>

#include "host_file.hpp"
#include "probes.hpp"
#include "signal_pipe.hpp"
#include "start.hpp"
#include "state_folder.hpp"
#include "streams.hpp"

namespace run {

struct Job {
  std::vector<std::string> program;
  std::string checkpoint;
  double silence_seconds;
  Launcher launcher;
  HostPool hosts;
  std::optional<HostFile> host_file;
  /// It has no host but this one, and can get no other.
  bool is_local;
};

/// It takes over the process's signals and children.
class Supervisor {
 public:
  explicit Supervisor(Job job);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  /// Returns the job's exit status.
  int run();

 private:
  /// Waits a little for events, and acts on them. Returns the seconds that have passed.
  double step();
  void take_signals();
  void stop(int signal);
  void take_greeting(Greeted greeted);
  void reap();

  void launch();
  /// True also where the job is being stopped.
  bool find_hosts();
  Ending await_ending();
  /// Ends the start's processes, and gives the launcher that long to pass on their output.
  void end_start(double seconds);
  /// These two return nothing where the job goes on.
  std::optional<int> after_own_end(const Ending& ending);
  std::optional<int> after_death(std::string cause, std::optional<double> lost_seconds);
  [[nodiscard]] int stopped(std::string_view why) const;

  Job job_;
  std::list<std::pair<const int, cli::SignalPipe>> signals_;
  Listener listener_;
  StateFolder state_;
  Input input_;
  Output output_{STDOUT_FILENO};
  Output launcher_verdicts_{STDERR_FILENO};
  Probes probes_;
  double last_step_ = cli::monotonic_seconds();

  std::optional<Start> start_;
  /// 0 once it has been reaped.
  pid_t launcher_process_ = 0;
  bool is_resizing_ = false;
  /// The signal that has told the job to stop, or 0.
  int stop_signal_ = 0;
  /// It is not to wait for a checkpoint.
  bool is_hurried_ = false;
  bool has_ever_begun_ = false;
  int starts_without_progress_ = 0;
};

}  // namespace run
