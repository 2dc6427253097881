#include "monitored_rank.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sysexits.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "child_process.hpp"
#include "files/run_protocol.hpp"
#include "job_processes.hpp"
#include "messages.hpp"

namespace run {
namespace {

namespace note = rivno::detail::rank_note;

/// For what a rank leaves running, such as the farm's helpers. A filter of its output has no limit.
constexpr double most_orphans_seconds = 5;
// How long the other ranks have after this one's end.
constexpr double without_limit = -1;
constexpr double after_lone_exit_seconds = 2;
constexpr double after_signal_seconds = 10;

/// The signal that a shell's status of 128 + N stands for, or 0.
int signal_in_status(int status) {
  constexpr std::array fatal{SIGHUP, SIGINT,  SIGILL,  SIGABRT, SIGBUS,
                             SIGFPE, SIGKILL, SIGUSR1, SIGSEGV, SIGTERM};
  return std::ranges::count(fatal, status - 128) > 0 ? status - 128 : 0;
}

/// A launcher waits for such a process too.
bool shares_output(pid_t process) {
  const auto file_of = [](pid_t owner, int descriptor) {
    std::error_code ignored;
    return std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", owner, descriptor), ignored);
  };
  return std::ranges::any_of(std::array{STDOUT_FILENO, STDERR_FILENO}, [&](int descriptor) {
    const std::filesystem::path file = file_of(process, descriptor);
    return !file.empty() && file != "/dev/null" && file == file_of(getpid(), descriptor);
  });
}

std::string listen_for_links(const cli::Descriptor& socket) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  auto* const plain = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  // With no name, the kernel chooses an abstract one.
  if (bind(socket.get(), plain, sizeof address.sun_family) != 0 ||
      getsockname(socket.get(), plain, &size) != 0 || listen(socket.get(), 16) != 0)
    cli::checked(-1, "cannot open a socket for the rank");
  return {address.sun_path + 1, size - offsetof(sockaddr_un, sun_path) - 1};
}

}  // namespace

MonitoredRank::MonitoredRank(const std::vector<std::string>& program, double silence_seconds)
    : silence_seconds_(silence_seconds),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  setenv(rivno::detail::run_variable::monitor, listen_for_links(listener_).c_str(), 1);
  cli::checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "cannot adopt orphaned processes");
  child_ = cli::start_child(program, SIGKILL, [] {});
}

MonitoredRank::~MonitoredRank() {
  // Ranks that outlive this one would complain of it, so this comes before the slower search.
  if (!wait_status_) kill(child_, SIGKILL);
  links_.clear();
  if (!wait_status_) waitpid(child_, nullptr, 0);
  cli::kill_descendants();
}

void MonitoredRank::add_events(std::vector<pollfd>& events) const {
  events.push_back(cli::readable(listener_.get()));
  for (const Link& link : links_) events.push_back(link.connection.event());
}

void MonitoredRank::signal(int number, bool is_order) {
  // MPICH takes SIGUSR1 for itself, so it would not end a rank that has no checkpoint to save.
  if (is_order && number == SIGUSR1 && !std::ranges::all_of(links_, &Link::has_checkpoint))
    number = SIGTERM;
  if (is_order && number != SIGUSR2) ordered_signal_ = number;
  for (const Link& link : links_) kill(link.process, number);
  if (links_.empty() && !wait_status_) kill(child_, number);
}

void MonitoredRank::accept_links() {
  for (int line = 0; (line = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    Connection connection{cli::Descriptor(line)};
    ucred peer{};
    socklen_t size = sizeof peer;
    getsockopt(line, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    if (peer.pid <= 0 || peer.uid != geteuid()) continue;
    links_.push_back({std::move(connection), peer.pid});
    exited_.reset();
  }
}

void MonitoredRank::take_note(Link& link, Message line) {
  link.silent_seconds = 0;
  const int number = line.next<int>();
  const std::string& word = line.word;
  if (word == note::ready || word == note::left || word == note::saved || word == note::signalled ||
      word == note::starts_mpi)
    reports_.push_back(fmt::format("{} {}", word, number));
  if (word == note::ready) link.is_at_work = true;
  // A script that had the signal may have gone on to start the program.
  if (word == note::ready && ordered_signal_ != 0) kill(link.process, ordered_signal_);
  if (word == note::ready || word == note::left) link.has_checkpoint = number == 1;
  if (word == note::left || word == note::exits || word == note::threw) link.is_at_work = false;
  if (word == note::exits) exited_ = number != 0;
  if (word == note::threw) has_thrown_ = true;
  if (word == note::suspended) suspended_status_ = number;
  if (word == note::mpi_failed) report_death("has had a failure of MPI");
  if (word == note::aborts) report_end(number & 255, 0);
  if (word == note::calls_abort)
    report_end(number & 255, 0, fmt::format("called MPI_Abort with status {}", number));
}

bool MonitoredRank::reap() {
  while (true) {
    int status = 0;
    const pid_t ended = waitpid(-1, &status, WNOHANG);
    if (ended <= 0) return ended == 0;
    if (ended == child_) wait_status_ = status;
  }
}

std::vector<std::string> MonitoredRank::advance(double seconds) {
  // First, so that all the notes of a child that has ended are read below.
  const bool has_descendants = reap();
  accept_links();
  for (Link& link : links_) {
    link.silent_seconds += seconds;
    while (auto line = link.connection.receive()) take_note(link, std::move(*line));
    // The child's own status says more.
    (link.process == child_ ? has_child_left_work_ : has_lost_link_) |=
        !link.connection.is_open() && link.is_at_work;
    if (link.silent_seconds > silence_seconds_)
      report_death(fmt::format("has been frozen for {:g} s", silence_seconds_));
  }
  links_.remove_if([](const Link& link) { return !link.connection.is_open(); });

  look_for_stopped_processes(seconds);
  // The script must not go on as if the program had ended.
  if (has_lost_link_ && ordered_signal_ == 0) report_death("was killed");
  if (wait_status_ && !has_reported_end_) judge_child(has_descendants, seconds);
  return std::exchange(reports_, {});
}

void MonitoredRank::look_for_stopped_processes(double seconds) {
  // Listing a script's processes is slow.
  unwatched_seconds_ += seconds;
  if (unwatched_seconds_ < silence_seconds_ / 4) return;
  const bool is_stopped =
      !wait_status_ && (links_.empty() ? std::ranges::any_of(cli::descendants(), cli::is_stopped)
                                       : cli::is_stopped(child_));
  stopped_seconds_ = is_stopped ? stopped_seconds_ + unwatched_seconds_ : 0;
  unwatched_seconds_ = 0;
  if (stopped_seconds_ > silence_seconds_)
    report_death(fmt::format("has been frozen for {:g} s", silence_seconds_));
}

void MonitoredRank::judge_child(bool has_descendants, double seconds) {
  const int status = cli::exit_status(*wait_status_);
  const int signal = WIFSIGNALED(*wait_status_) ? WTERMSIG(*wait_status_)
                     : exited_                  ? 0
                                                : signal_in_status(status);
  const bool was_ordered = ordered_signal_ != 0 && (signal == ordered_signal_ || has_lost_link_);
  if (signal != 0 && !was_ordered && !(has_thrown_ && signal == SIGABRT))
    return report_death(fmt::format("was killed by signal {} ({})", signal, strsignal(signal)));
  if (signal == 0 && has_child_left_work_ && ordered_signal_ == 0 && !suspended_status_)
    return report_death(fmt::format("called _exit with status {} while it was at work", status));

  // A script may have started the program in the background.
  if (!links_.empty()) return;
  orphans_seconds_ += seconds;
  if (has_descendants && orphans_seconds_ < most_orphans_seconds) return;
  if (has_descendants && status == 0 && ordered_signal_ == 0 &&
      std::ranges::any_of(cli::descendants(), shares_output)) {
    orphans_seconds_ -= 1;
    return;
  }
  if (was_ordered) return report_end(EX_TEMPFAIL, after_signal_seconds);
  const bool is_alone = exited_ ? !*exited_ : status != 0;
  report_end(suspended_status_.value_or(status),
             is_alone ? after_lone_exit_seconds : without_limit);
}

void MonitoredRank::report_death(const std::string& text) {
  if (std::exchange(has_reported_end_, true)) return;
  reports_.push_back(fmt::format("{} {}", report::died, text));
}

void MonitoredRank::report_end(int status, double others_seconds, const std::string& text) {
  if (std::exchange(has_reported_end_, true)) return;
  // A rank with a report to write handles the signal, and ends as if it had not.
  if (ordered_signal_ != 0 && status == 128 + ordered_signal_) status = EX_TEMPFAIL;
  reports_.push_back(fmt::format("{} {} {} {}", report::ended, status, others_seconds, text));
}

}  // namespace run
