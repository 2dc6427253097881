#include "probes.hpp"

#include <fmt/format.h>

#include <csignal>

namespace run {
namespace {

constexpr std::size_t most_probes_at_once = 64;

}  // namespace

Probes::Probes(const Launcher& launcher, HostPool& hosts, std::filesystem::path folder,
               double seconds)
    : launcher_(launcher), hosts_(hosts), folder_(std::move(folder)), limit_seconds_(seconds) {}

void Probes::start(const std::string& host) {
  if (running_.size() >= most_probes_at_once ||
      std::ranges::count(running_, host, &Probe::host) > 0)
    return;
  const int number = ++started_;
  const pid_t process = launcher_.start({{{host, 1}},
                                         folder_ / ("probe-" + host),
                                         {"--probe", std::to_string(number)},
                                         null_.get(),
                                         null_.get(),
                                         null_.get(),
                                         null_.get()});
  running_.push_back({host, number, process});
}

void Probes::advance(double seconds) {
  for (Probe& probe : running_) {
    probe.seconds += seconds;
    if (probe.seconds <= limit_seconds_) continue;
    if (!probe.has_answered) hosts_.set(probe.host, HostPool::Health::down);
    // On SIGTERM, srun also cancels its step.
    if (probe.seconds - seconds <= limit_seconds_) kill(-probe.process, SIGTERM);
    if (probe.seconds > limit_seconds_ + 2) kill(-probe.process, SIGKILL);
  }
  for (const std::string& host : hosts_.with(HostPool::Health::unknown)) start(host);

  const std::vector<std::string> down = hosts_.with(HostPool::Health::down);
  seconds_since_retry_ = down.empty() ? 0 : seconds_since_retry_ + seconds;
  if (seconds_since_retry_ < limit_seconds_) return;
  seconds_since_retry_ = 0;
  // From another place each time, in case there are more than can be probed at once.
  for (std::size_t i = 0, first = started_; i < down.size(); ++i)
    start(down[(first + i) % down.size()]);
}

void Probes::note_answer(int number) {
  const auto probe = std::ranges::find(running_, number, &Probe::number);
  if (probe == running_.end()) return;
  probe->has_answered = true;
  hosts_.set(probe->host, HostPool::Health::up);
}

void Probes::note_end(pid_t process) {
  const auto probe = std::ranges::find(running_, process, &Probe::process);
  if (probe == running_.end()) return;
  if (!probe->has_answered) hosts_.set(probe->host, HostPool::Health::down);
  kill(-process, SIGKILL);
  running_.erase(probe);
}

}  // namespace run
