#include "cancel.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>

namespace farm {
namespace {

constexpr std::array stop_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

constexpr double grace_after_sigcont_seconds = 5;
constexpr double grace_after_kill_seconds = 2;
constexpr double grace_per_second_run = 0.01;

bool shows_death_by(int signal, const Attempt& attempt) {
  if (attempt.exit_statuses.contains(128 + signal)) return true;
  // The keeper cannot see the status of the shell's own children, but a shell prints the signal's
  // description, such as "Terminated", either alone or padded to a column before the command.
  const std::string description = strsignal(signal);
  const std::string& text = attempt.err.kept;
  return text.find(description + '\n') != text.npos || text.find(description + "  ") != text.npos;
}

}  // namespace

double grace_seconds(const Attempt& attempt, bool had_sigcont) {
  if (had_sigcont) return grace_after_sigcont_seconds;
  const auto killed_by = [&](int signal) { return shows_death_by(signal, attempt); };
  if (killed_by(SIGKILL) || std::ranges::any_of(stop_signals, killed_by)) {
    return grace_after_kill_seconds;
  }
  // In whole milliseconds, as `poll` counts, so that a very short job does not wait at all.
  const double share = std::floor(1e3 * grace_per_second_run * attempt.seconds) / 1e3;
  return std::min(share, grace_after_kill_seconds);
}

CancelMonitor::CancelMonitor(int rank_socket)
    : rank_socket_(rank_socket),
      stop_signal_({stop_signals.begin(), stop_signals.end()}),
      sigcont_({SIGCONT}) {}

std::array<pollfd, 2> CancelMonitor::events() const {
  return {readable(rank_socket_), stop_signal_.event()};
}

bool CancelMonitor::is_cancelled_within(double seconds) const {
  std::array ready = events();
  return TEMP_FAILURE_RETRY(poll_for(ready, seconds)) > 0;
}

bool CancelMonitor::may_have_cut_short(const Attempt& attempt) {
  return is_cancelled_within(grace_seconds(attempt, sigcont_.clear()));
}

}  // namespace farm
