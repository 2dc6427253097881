// Runs one shell command at a time: collects its output, and waits for its end or its timeout.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "attempt.hpp"
#include "cancel.hpp"
#include "held_records.hpp"
#include "settings.hpp"
#include "signal_pipe.hpp"
#include "system.hpp"

namespace farm {

/// It takes over the process's SIGCHLD and children, so a process has one, and no other child.
class Supervisor {
 public:
  /// While a command runs, it writes those of `records` that become due.
  Supervisor(const Settings& settings, const CancelMonitor& cancel, HeldRecords& records);

  /// Gives nothing if the farm was cancelled. Calls `on_background_wait` again and again once the
  /// shell has been gone for a few seconds.
  std::optional<Attempt> run(const std::string& command,
                             const std::function<void()>& on_background_wait);

 private:
  void collect(const cli::Descriptor& reader, Output& output);

  const Settings& settings_;
  const CancelMonitor& cancel_;
  HeldRecords& records_;
  cli::SignalPipe child_ended_;
  cli::Descriptor dev_null_ = cli::open_dev_null();
  /// As large as a pipe can grow, so that one read empties it.
  std::vector<char> buffer_ = std::vector<char>(1 << 20);
};

}  // namespace farm
