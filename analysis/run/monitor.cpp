// rivno-monitor: what the launcher starts under `rivno run`, once for each rank. It runs the
// program and reports to the supervisor. It stays until that closes the connection, so the launcher
// neither kills the other ranks before they have reported, nor has the last word on what happened.
#include <fmt/format.h>

#include <csignal>
#include <iostream>
#include <list>

#include "command_line.hpp"
#include "files/run_protocol.hpp"
#include "messages.hpp"
#include "monitored_rank.hpp"
#include "signal_pipe.hpp"

namespace run {
namespace {

std::string required_variable(const char* name) {
  if (const char* const text = std::getenv(name)) return text;
  throw std::runtime_error(fmt::format("{} is not set; only rivno run starts this program", name));
}

void serve(Connection& supervisor, const std::vector<std::string>& program, double silence) {
  // A launcher or a user may signal this process in place of the rank.
  std::list<std::pair<const int, cli::SignalPipe>> signals;
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2})
    signals.emplace_back(number, std::vector{number});
  MonitoredRank rank(program, silence);

  const double tick = std::min(silence / 8, 0.5);
  double last_look = cli::monotonic_seconds();
  double next_beat = 0;
  while (supervisor.is_open()) {
    bool was_pinged = false;
    for (auto& [number, pipe] : signals) {
      if (pipe.clear() && number != SIGCHLD) rank.signal(number, false);
    }
    while (auto message = supervisor.receive()) {
      was_pinged |= message->word == order::ping;
      if (message->word == order::signal) rank.signal(message->next<int>(), true);
    }
    // Time in which this process did not run, as when the whole job was suspended, is not counted.
    const double now = cli::monotonic_seconds();
    const double seconds = std::min(now - std::exchange(last_look, now), 2 * tick);
    for (const std::string& line : rank.advance(seconds)) supervisor.send(line);
    if (was_pinged) supervisor.send(report::pong);
    if (now >= next_beat) {
      supervisor.send(rivno::detail::rank_note::beat);
      next_beat = now + silence / 8;
    }

    std::vector<pollfd> events{supervisor.event()};
    rank.add_events(events);
    for (const auto& [number, pipe] : signals) events.push_back(pipe.event());
    if (supervisor.is_open()) cli::poll_for(events, tick);
  }
}

void monitor(const std::vector<std::string>& words) {
  if (words.size() < 2) {
    std::cout << "rivno run starts this program for each rank; see rivno run --help\n";
    return;
  }
  const Address address = Address::parse(required_variable(address_variable));
  const double silence = std::stod(required_variable(silence_variable));
  const double patience = std::max(silence, 10.0);
  if (words[0] == "--probe") {
    greet(address, fmt::format("{} {}", greeting::probe, words[1]), patience);
    return;
  }
  if (words[0] != "--program") throw std::runtime_error("bad arguments");

  const std::string rank = required_variable(required_variable(rank_variable).c_str());
  Greeted greeted = greet(
      address,
      fmt::format("{} {} {} {}", greeting::rank,
                  required_variable(rivno::detail::run_variable::start), rank, cli::host_name()),
      patience);
  if (greeted.answer.word != order::accepted) return;
  // A host that is cut off ends its ranks by itself, after the supervisor has given up on it.
  greeted.connection.limit_silence(2 * silence);
  try {
    // Each word has a letter before it, since launchers take some words, such as ":", as their own.
    std::vector<std::string> program;
    for (const std::string& word : std::span(words).subspan(1)) program.push_back(word.substr(1));
    serve(greeted.connection, program, silence);
  } catch (const cli::UsageError& error) {
    greeted.connection.send(fmt::format("{} 2 0 {}", report::ended, error.what()));
    while (greeted.connection.is_open()) {
      greeted.connection.receive_within(silence / 8);
      greeted.connection.send(report::pong);
    }
  }
}

}  // namespace
}  // namespace run

int main(int argc, char** argv) try {
  run::monitor({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::cerr << fmt::format("rivno-monitor: {}\n", error.what());
  return 1;
}
