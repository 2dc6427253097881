#include "cancel.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>

namespace farm {
namespace {

constexpr std::array stop_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

constexpr double grace_after_sigcont_seconds = 5;
constexpr double full_grace_seconds = 2;
constexpr double grace_per_second_run = 10;

bool shows_death_by(int signal, const Attempt& attempt) {
  if (attempt.exit_statuses.contains(128 + signal)) return true;
  // The helper cannot see the status of the shell's own children, but a shell prints the signal's
  // description, such as "Terminated", either alone or padded to a column before the command.
  const std::string description = strsignal(signal);
  const std::string& text = attempt.err.kept;
  return text.find(description + '\n') != text.npos || text.find(description + "  ") != text.npos;
}

}  // namespace

double grace_seconds(const Attempt& attempt) {
  const double by_length = grace_per_second_run * attempt.seconds;
  const auto killed_by = [&](int signal) { return shows_death_by(signal, attempt); };
  const bool is_full = by_length >= full_grace_seconds || killed_by(SIGKILL) ||
                       std::ranges::any_of(stop_signals, killed_by);
  return is_full ? full_grace_seconds : by_length;
}

CancelMonitor::CancelMonitor(int rank_socket)
    : rank_socket_(rank_socket),
      stop_signal_({stop_signals.begin(), stop_signals.end()}),
      sigcont_({SIGCONT}) {}

std::array<pollfd, 2> CancelMonitor::events() const {
  return {cli::readable(rank_socket_), stop_signal_.event()};
}

bool CancelMonitor::is_cancelled_within(double seconds) const {
  std::array ready = events();
  return TEMP_FAILURE_RETRY(cli::poll_for(ready, seconds)) > 0;
}

double CancelMonitor::end_of_grace(const Attempt& attempt) {
  const double now = cli::monotonic_seconds();
  // It covers later attempts too, since one may start between the SIGCONT and the SIGTERM.
  if (sigcont_.clear()) end_of_sigcont_grace_ = now + grace_after_sigcont_seconds;
  return std::max(now + grace_seconds(attempt), end_of_sigcont_grace_);
}

}  // namespace farm
