#include "start.hpp"

#include <fmt/format.h>

#include <csignal>

#include "files/run_protocol.hpp"
#include "messages.hpp"

namespace run {
namespace {

namespace rank_note = rivno::detail::rank_note;

/// After a death, the hosts that take longer than this to answer the ping are probed instead.
constexpr double ping_seconds = 1;
/// A launcher takes a while to start the first rank, however short --silence is.
constexpr double least_launch_seconds = 10;

std::string_view short_name(std::string_view host) { return host.substr(0, host.find('.')); }

}  // namespace

Start::Start(Layout layout, double silence_seconds)
    : layout_(std::move(layout)), silence_seconds_(silence_seconds) {
  for (int host = 0; host < std::ssize(layout_); ++host) {
    for (int i = 0; i < layout_[host].ranks; ++i) ranks_.push_back({host});
  }
}

std::string Start::name_of(const Rank& rank) const {
  const std::string& host = layout_[rank.host].name;
  return fmt::format("rank {}{}", &rank - ranks_.data(), host == "localhost" ? "" : " on " + host);
}

void Start::admit(Greeted greeted) {
  const auto number = greeted.answer.next<std::size_t>();
  if (number >= ranks_.size() || ranks_[number].state != State::awaited || death_)
    return greeted.connection.send(order::refused);
  Rank& rank = ranks_[number];
  // The launcher's own flags may have put the ranks in another order.
  const auto own_name = greeted.answer.next<std::string>();
  const auto is_own = [&](const HostShare& host) {
    return short_name(host.name) == short_name(own_name);
  };
  if (!is_own(layout_[rank.host]) && std::ranges::count_if(layout_, is_own) == 1)
    rank.host = static_cast<int>(std::ranges::find_if(layout_, is_own) - layout_.begin());

  rank.state = State::running;
  rank.connection = std::move(greeted.connection);
  rank.connection.send(order::accepted);
  if (signal_ != 0) rank.connection.send(fmt::format("{} {}", order::signal, signal_));
  if (pinged_at_) rank.connection.send(order::ping);
  ++admitted_;
  last_admitted_at_ = now_;
}

void Start::add_events(std::vector<pollfd>& events) const {
  for (const Rank& rank : ranks_) events.push_back(rank.connection.event());
}

void Start::signal(int number) {
  if (number != SIGUSR2) signal_ = number;
  for (const Rank& rank : ranks_) rank.connection.send(fmt::format("{} {}", order::signal, number));
}

void Start::advance(double seconds) {
  now_ += seconds;
  std::vector<pollfd> events;
  add_events(events);
  TEMP_FAILURE_RETRY(cli::poll_for(events, 0));
  for (Rank& rank : ranks_) {
    if (rank.connection.is_open()) rank.silent_seconds += seconds;
    if (events[&rank - ranks_.data()].revents == 0) continue;
    while (auto message = rank.connection.receive()) take_report(rank, std::move(*message));
  }
  for (Rank& rank : ranks_) check_silence(rank);
  check_start_of_mpi(seconds);
  is_failure_confirmed_ |= failure_ && !death_ && std::ranges::all_of(ranks_, [](const Rank& rank) {
                             return rank.has_answered || rank.state == State::ended;
                           });
}

void Start::check_silence(Rank& rank) {
  const double launch_seconds = std::max(silence_seconds_, least_launch_seconds);
  if (rank.state == State::awaited && now_ - last_admitted_at_ > launch_seconds)
    note_death(fmt::format("{} has not started in {:g} s", name_of(rank), launch_seconds));
  if (rank.state != State::running) return;
  if (!rank.connection.is_open()) {
    rank.state = State::lost;
    note_death(name_of(rank) + " has vanished");
  } else if (rank.silent_seconds > silence_seconds_) {
    rank.state = State::silent;
    note_death(fmt::format("{} has been silent for {:g} s", name_of(rank), silence_seconds_),
               rank.silent_seconds);
  }
}

// A script may hide the death of a program that had not yet used Rivno or MPI.
void Start::check_start_of_mpi(double seconds) {
  const auto ended = std::ranges::find(ranks_, State::ended, &Rank::state);
  if (ended == ranks_.end() || std::ranges::none_of(ranks_, &Rank::is_starting_mpi)) return;
  stranded_seconds_ += seconds;
  if (stranded_seconds_ > silence_seconds_)
    note_death(name_of(*ended) + " has ended without starting MPI");
}

void Start::take_report(Rank& rank, Message message) {
  rank.silent_seconds = 0;
  const std::string& word = message.word;
  if (word == report::pong) {
    rank.has_answered = true;
  } else if (word == report::died) {
    rank.state = State::ended;
    note_death(name_of(rank) + ' ' + message.rest());
  } else if (word == report::ended) {
    take_end(rank, message);
  } else if (word == rank_note::starts_mpi) {
    rank.is_starting_mpi = message.next<int>() == 1;
  } else if (word == rank_note::ready) {
    ++rank.runtimes;
    const bool saves = message.next<int>() == 1;
    if (saves && !has_checkpoint_) saved_at_ = now_;
    (saves ? has_checkpoint_ : is_without_checkpoint_) = true;
  } else if (word == rank_note::left) {
    --rank.runtimes;
  } else if (word == rank_note::saved) {
    saved_at_ = now_;
    has_progressed_ |= message.next<int>() == 1;
  } else if (word == rank_note::signalled && message.next<int>() == SIGTERM && !terminated_ &&
             signal_ == 0) {
    terminated_ = name_of(rank);
  }
}

void Start::take_end(Rank& rank, Message& message) {
  rank.state = State::ended;
  const int status = message.next<int>();
  const auto others_seconds = message.next<double>();
  const std::string text = message.rest();
  if (status == 0 && others_seconds < 0) {
    // Its launcher may have to act on this end.
    rank.connection = Connection();
    return;
  }
  if (!failure_ || (failure_->status == 0 && status != 0))
    failure_ = {status, text.empty() ? "" : name_of(rank) + ' ' + text};
  if (others_seconds >= 0) failure_deadline_ = std::min(failure_deadline_, now_ + others_seconds);
  if (others_seconds > 0 && quitter_.empty()) quitter_ = name_of(rank);
  ping_all();
}

void Start::note_launcher_end(const std::string& cause) {
  advance(0);
  const auto is_unfinished = [](const Rank& rank) { return rank.state != State::ended; };
  if (std::ranges::any_of(ranks_, is_unfinished)) note_death(cause);
  failure_deadline_ = now_;
}

void Start::note_death(const std::string& cause, double seconds_ago) {
  // The other ranks cannot end well without this one.
  if (is_failure_confirmed_) failure_deadline_ = now_;
  if (death_ || is_failure_confirmed_) return;
  death_ = cause;
  died_at_ = now_ - seconds_ago;
  pinged_at_.reset();
  for (Rank& rank : ranks_) rank.has_answered = false;
  ping_all();
}

void Start::ping_all() {
  if (pinged_at_) return;
  pinged_at_ = now_;
  for (const Rank& rank : ranks_) rank.connection.send(order::ping);
}

std::optional<Ending> Start::ending() const {
  if (death_) {
    const bool is_awaited = std::ranges::any_of(ranks_, [&](const Rank& rank) {
      return rank.connection.is_open() && !rank.has_answered && rank.state != State::silent;
    });
    if (is_awaited && now_ - *pinged_at_ < ping_seconds) return std::nullopt;
    return Ending{std::nullopt, *death_};
  }
  if (std::ranges::all_of(ranks_, [](const Rank& rank) { return rank.state == State::ended; }))
    return failure_.value_or(Ending{0, ""});
  if (!is_failure_confirmed_ || now_ < failure_deadline_) return std::nullopt;
  if (!failure_->cause.empty() || quitter_.empty() || signal_ != 0) return failure_;
  return Ending{std::max(*failure_->status, 1),
                fmt::format("{} exited with status {} while other ranks were running", quitter_,
                            *failure_->status)};
}

std::vector<HostPool::Health> Start::health_of_hosts() const {
  using Health = HostPool::Health;
  std::vector<int> answers(layout_.size());
  std::vector<int> silences(layout_.size());
  for (const Rank& rank : ranks_) {
    const bool is_open = rank.connection.is_open();
    if (is_open && rank.has_answered) ++answers[rank.host];
    if (is_open && rank.silent_seconds > silence_seconds_ * 3 / 4) ++silences[rank.host];
  }
  std::vector<Health> all;
  for (std::size_t host = 0; host < layout_.size(); ++host) {
    const int ranks = layout_[host].ranks;
    all.push_back(answers[host] >= ranks    ? Health::up
                  : silences[host] >= ranks ? Health::down
                                            : Health::unknown);
  }
  return all;
}

bool Start::is_ready() const {
  return !pinged_at_ && std::ranges::all_of(ranks_, [](const Rank& rank) {
    return rank.state == State::running && rank.runtimes > 0;
  });
}

std::optional<double> Start::lost_seconds() const {
  if (!has_checkpoint_) return is_without_checkpoint_ ? std::nullopt : std::optional(0.0);
  return death_ ? std::max(died_at_ - saved_at_, 0.0) : 0;
}

}  // namespace run
