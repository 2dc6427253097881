// One rank's processes, and how they ended. The program may be a script, so the process that uses
// Rivno need not be the monitor's child. Its notes then show what the script's status may hide.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "connection.hpp"

namespace run {

/// It takes over the process's children.
class MonitoredRank {
 public:
  /// Throws `cli::UsageError` if the program cannot be run.
  MonitoredRank(const std::vector<std::string>& program, double silence_seconds);
  MonitoredRank(const MonitoredRank&) = delete;
  MonitoredRank& operator=(const MonitoredRank&) = delete;
  /// Kills whatever is left.
  ~MonitoredRank();

  void add_events(std::vector<pollfd>& events) const;
  /// The lines for the supervisor, now that `seconds` more have passed.
  std::vector<std::string> advance(double seconds);
  /// It goes to the processes that use Rivno, or else to the child. After an `is_order` of the
  /// supervisor's, an end by that signal is no death.
  void signal(int number, bool is_order);

 private:
  /// A process that uses Rivno.
  struct Link {
    Connection connection;
    pid_t process = 0;
    double silent_seconds = 0;
    /// It has neither left its Runtime nor said that it ends.
    bool is_at_work = true;
    bool has_checkpoint = false;
  };

  void accept_links();
  void take_note(Link& link, Message line);
  /// False once no descendant is left.
  bool reap();
  void look_for_stopped_processes(double seconds);
  void judge_child(bool has_descendants, double seconds);
  void report_death(const std::string& text);
  void report_end(int status, double others_seconds, const std::string& text = "");

  const double silence_seconds_;
  cli::Descriptor listener_;
  pid_t child_ = 0;
  std::optional<int> wait_status_;
  std::list<Link> links_;
  std::vector<std::string> reports_;
  bool has_reported_end_ = false;

  int ordered_signal_ = 0;
  double stopped_seconds_ = 0;
  double unwatched_seconds_ = 0;
  double orphans_seconds_ = 0;
  // What the links have shown.
  bool has_lost_link_ = false;
  bool has_child_left_work_ = false;
  bool has_thrown_ = false;
  std::optional<int> suspended_status_;
  /// Whether it had finalised MPI when it exited.
  std::optional<bool> exited_;
};

}  // namespace run
