// Finds out whether hosts answer, by having the launcher start a monitor on each.
#pragma once

#include <list>

#include "launcher.hpp"
#include "system.hpp"

namespace run {

class Probes {
 public:
  /// Each result goes to `hosts`. A probe that takes over `seconds` has failed.
  Probes(const Launcher& launcher, HostPool& hosts, std::filesystem::path folder, double seconds);

  /// Probes the hosts whose health is unknown, and now and then those that are down.
  void advance(double seconds);
  /// For a monitor's greeting.
  void note_answer(int number);
  /// For any child that has been reaped.
  void note_end(pid_t process);
  /// Their processes have been killed, which says nothing of their hosts.
  void forget_running() { running_.clear(); }

 private:
  struct Probe {
    std::string host;
    int number = 0;
    pid_t process = 0;
    double seconds = 0;
    bool has_answered = false;
  };

  void start(const std::string& host);

  const Launcher& launcher_;
  HostPool& hosts_;
  const std::filesystem::path folder_;
  const double limit_seconds_;
  const cli::Descriptor null_ = cli::open_dev_null();
  std::list<Probe> running_;
  int started_ = 0;
  double seconds_since_retry_ = 0;
};

}  // namespace run
