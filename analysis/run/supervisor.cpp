#include "supervisor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sysexits.h>

#include <cstring>
#include <iostream>

#include "command_line.hpp"
#include "job_processes.hpp"
#include "messages.hpp"

namespace run {
namespace {

using Health = HostPool::Health;

constexpr int most_starts_without_progress = 8;
constexpr double step_seconds = 0.1;
/// A probe starts a launcher, which takes a while however short --silence is.
constexpr double least_probe_seconds = 5;
/// With no host left, the job waits for this many rounds of probes.
constexpr int most_rounds_without_hosts = 10;

void say(std::string_view text) { std::cerr << fmt::format("rivno: {}\n", text); }

bool is_ignored(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

void allow_connections(int ranks) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t needed = ranks + 128;
  if (limit.rlim_cur >= needed) return;
  limit.rlim_cur = needed;
  if (setrlimit(RLIMIT_NOFILE, &limit) == 0) return;
  throw std::runtime_error(fmt::format("{} ranks need {} open files, and ulimit -Hn allows {}",
                                       ranks, needed, limit.rlim_max));
}

std::string name_hosts(const std::vector<std::string>& hosts) {
  if (hosts.size() <= 4) return fmt::format("{}", fmt::join(hosts, ", "));
  return fmt::format("{} and {} more", fmt::join(std::span(hosts).first(3), ", "),
                     hosts.size() - 3);
}

}  // namespace

Supervisor::Supervisor(Job job)
    : job_(std::move(job)),
      listener_(!job_.is_local),
      state_(job_.checkpoint, listener_.address()),
      input_(state_.path()),
      probes_(job_.launcher, job_.hosts, state_.path(),
              std::max(job_.silence_seconds, least_probe_seconds)) {
  for (const int number : {SIGCHLD, SIGPIPE, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    // As under nohup.
    if (number != SIGHUP || !is_ignored(number)) signals_.emplace_back(number, std::vector{number});
  }
  cli::checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "cannot adopt orphaned processes");
  setenv(address_variable, listener_.address().text().c_str(), 1);
  setenv(silence_variable, fmt::to_string(job_.silence_seconds).c_str(), 1);
}

Supervisor::~Supervisor() {
  start_.reset();
  cli::kill_descendants();
}

int Supervisor::run() {
  std::optional<int> status;
  while (!status) {
    launch();
    const Ending ending = await_ending();
    has_ever_begun_ |= start_->has_begun();
    const bool has_progressed = state_.has_progress_files_grown() || start_->has_progressed();
    if (has_progressed) starts_without_progress_ = -1;

    const bool was_terminated = ending.status == EX_TEMPFAIL && start_->terminated_rank();
    if (ending.status && !was_terminated) {
      if (has_progressed) starts_without_progress_ = 0;
      status = after_own_end(ending);
    } else {
      status =
          after_death(was_terminated ? *start_->terminated_rank() + " got SIGTERM" : ending.cause,
                      start_->lost_seconds());
    }
  }
  output_.finish();
  if (output_.error() == 0) return *status;
  if (output_.error() == EPIPE) return 128 + SIGPIPE;
  say(fmt::format("cannot write to standard output: {}", std::strerror(output_.error())));
  return 1;
}

void Supervisor::launch() {
  const Layout layout = job_.hosts.layout();
  allow_connections(ranks_of(layout));
  state_.begin_start();
  std::vector<std::string> arguments{"--program"};
  for (const std::string& word : job_.program) arguments.push_back('=' + word);
  start_.emplace(layout, job_.silence_seconds);
  is_resizing_ = false;
  launcher_verdicts_.mute(false);
  // Open MPI's mpirun says on its standard output that it cannot start the ranks.
  output_.divert_to(STDERR_FILENO);
  launcher_process_ =
      job_.launcher.start({layout, state_.path() / "hosts", arguments, input_.rewind().get(),
                           output_.descriptor(), STDERR_FILENO, launcher_verdicts_.descriptor()});
}

Ending Supervisor::await_ending() {
  while (!is_hurried_) {
    step();
    if (const auto ending = start_->ending()) return *ending;
    if (is_resizing_ || stop_signal_ != 0 || !start_->is_ready() ||
        !job_.hosts.with(Health::unknown).empty())
      continue;
    const Layout wanted = job_.hosts.layout();
    is_resizing_ = !wanted.empty() && wanted != start_->layout();
    if (is_resizing_) start_->signal(SIGUSR1);
  }
  return {std::nullopt, ""};
}

std::optional<int> Supervisor::after_own_end(const Ending& ending) {
  const bool can_go_on = ending.status == EX_TEMPFAIL && (is_resizing_ || stop_signal_ != 0);
  end_start(can_go_on ? 1 : std::max(job_.silence_seconds, least_probe_seconds));
  if (!ending.cause.empty()) say(ending.cause);
  if (ending.status != EX_TEMPFAIL) return ending.status;
  if (!is_resizing_ && stop_signal_ == 0) return stopped("the program has stopped");
  if (!find_hosts()) return stopped("no host answers");
  if (stop_signal_ != 0) return stopped("stopped on a signal");
  say("the work is saved; going on with " + describe(job_.hosts.layout()));
  return std::nullopt;
}

std::optional<int> Supervisor::after_death(std::string cause, std::optional<double> lost_seconds) {
  const Layout layout = start_->layout();
  const std::vector<Health> health = start_->health_of_hosts();
  for (std::size_t host = 0; host < layout.size(); ++host)
    job_.hosts.set(layout[host].name, health[host]);
  end_start(1);
  const bool has_hosts = find_hosts();
  if (stop_signal_ != 0) return stopped("stopped on a signal");

  std::vector<std::string> gone = job_.hosts.with(Health::down);
  std::erase_if(gone, [&](const std::string& name) {
    return std::ranges::count(layout, name, &HostShare::name) == 0;
  });
  if (!has_hosts && !has_ever_begun_) {
    say(fmt::format("{}, and it can start no rank on {}", cause, name_hosts(gone)));
    return 1;
  }
  if (!gone.empty())
    cause +=
        fmt::format(", and {} do{} not answer", name_hosts(gone), gone.size() == 1 ? "es" : "");
  if (!has_hosts) return stopped(cause);
  if (++starts_without_progress_ >= most_starts_without_progress) {
    say(fmt::format("{}; giving up, since {} starts in a row have made no progress", cause,
                    starts_without_progress_));
    return 1;
  }
  say(fmt::format(
      "{}; starting again with {}, and {} lost", cause, describe(job_.hosts.layout()),
      lost_seconds ? fmt::format("{:.1f} s of work", *lost_seconds) : "the running work"));
  return std::nullopt;
}

int Supervisor::stopped(std::string_view why) const {
  say(fmt::format("{}; to go on, run it again with --checkpoint={}", why, job_.checkpoint));
  return EX_TEMPFAIL;
}

bool Supervisor::find_hosts() {
  const double limit =
      most_rounds_without_hosts * std::max(job_.silence_seconds, least_probe_seconds);
  for (double waited = 0; stop_signal_ == 0; waited += step()) {
    if (!job_.hosts.with(Health::unknown).empty()) continue;
    if (!job_.hosts.layout().empty()) break;
    if (!has_ever_begun_ || waited > limit) return false;
  }
  return true;
}

void Supervisor::end_start(double seconds) {
  // The launcher would blame the program for what follows.
  launcher_verdicts_.mute(true);
  start_.reset();
  for (double waited = 0; launcher_process_ != 0 && waited < seconds && !is_hurried_;) {
    waited += step();
    if (output_.is_busy()) waited = 0;
  }
  // On SIGTERM a launcher removes its files, and srun cancels its step.
  if (launcher_process_ != 0) kill(launcher_process_, SIGTERM);
  for (double waited = 0; launcher_process_ != 0 && waited < 1;) waited += step();
  cli::kill_descendants();
  launcher_process_ = 0;
  probes_.forget_running();
}

double Supervisor::step() {
  std::vector<pollfd> events;
  for (const auto& [number, pipe] : signals_) events.push_back(pipe.event());
  listener_.add_events(events);
  input_.add_events(events);
  if (start_) start_->add_events(events);
  // A step's cost grows with the ranks, so it should serve many of them.
  if (events.size() > 256) cli::poll_for({}, 0.02);
  cli::poll_for(events, step_seconds);

  // Time in which this process did not run, as when the whole job was suspended, is not counted.
  const double now = cli::monotonic_seconds();
  const double seconds = std::min(now - std::exchange(last_step_, now), 2 * step_seconds);
  take_signals();
  for (Greeted& greeted : listener_.take_greeted()) take_greeting(std::move(greeted));
  if (start_) start_->advance(seconds);
  reap();
  input_.advance();
  if (job_.host_file && job_.host_file->look(now)) job_.hosts.replace(job_.host_file->hosts());
  if (stop_signal_ == 0 && (start_ || launcher_process_ == 0)) probes_.advance(seconds);
  return seconds;
}

void Supervisor::take_signals() {
  for (auto& [number, pipe] : signals_) {
    if (!pipe.clear() || number == SIGCHLD || number == SIGPIPE) continue;
    is_hurried_ |= number == SIGQUIT || (number == SIGINT && stop_signal_ == SIGINT);
    if (number != SIGUSR2) {
      stop(number == SIGHUP ? SIGTERM : number);
    } else if (start_) {
      start_->signal(number);
    }
  }
  if (output_.error() != 0 && stop_signal_ == 0) stop(SIGTERM);
}

void Supervisor::stop(int signal) {
  stop_signal_ = signal;
  if (start_ && !is_hurried_) start_->signal(signal);
}

void Supervisor::take_greeting(Greeted greeted) {
  Message& message = greeted.answer;
  const int number = message.next<int>();
  if (message.word == greeting::rank && start_ && std::cmp_equal(number, state_.start())) {
    output_.end_diversion();
    return start_->admit(std::move(greeted));
  }
  if (message.word == greeting::probe) probes_.note_answer(number);
  if (message.word != greeting::resize) return greeted.connection.send(order::refused);
  try {
    allow_connections(number);
    job_.hosts.resize(number);
    greeted.connection.send(fmt::format("{} {}", order::accepted, ranks_of(job_.hosts.layout())));
  } catch (const std::runtime_error& error) {
    greeted.connection.send(fmt::format("{} {}", order::refused, error.what()));
  }
}

void Supervisor::reap() {
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    probes_.note_end(ended);
    if (ended != launcher_process_) continue;
    launcher_process_ = 0;
    if (!start_) continue;
    start_->note_launcher_end(
        fmt::format("{} has ended with status {}", job_.launcher.name(), cli::exit_status(status)));
  }
}

}  // namespace run
