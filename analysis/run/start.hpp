// One start of the program: what its ranks' monitors report, and how it has ended.
//
// A rank may fail only because another has died. So after the first failure all monitors are
// pinged, and it counts as the program's own error only if every one of them answers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connection.hpp"
#include "host_pool.hpp"

namespace run {

struct Ending {
  /// Nothing after a death.
  std::optional<int> status;
  /// A clause, which may be empty where there is a status.
  std::string cause;
};

class Start {
 public:
  Start(Layout layout, double silence_seconds);

  [[nodiscard]] const Layout& layout() const { return layout_; }

  /// For a monitor's greeting, from the rank on.
  void admit(Greeted greeted);
  void add_events(std::vector<pollfd>& events) const;
  /// Reads the reports, now that `seconds` more have passed.
  void advance(double seconds);
  void note_launcher_end(const std::string& cause);
  /// Ranks that have not begun get it when they do.
  void signal(int number);

  /// Nothing while it goes on.
  [[nodiscard]] std::optional<Ending> ending() const;
  /// Of each host in the layout, after a death.
  [[nodiscard]] std::vector<HostPool::Health> health_of_hosts() const;

  /// Every rank has a Runtime, and so acts on a signal.
  [[nodiscard]] bool is_ready() const;
  [[nodiscard]] bool has_begun() const { return admitted_ > 0; }
  [[nodiscard]] bool has_progressed() const { return has_progressed_; }
  /// A rank has had SIGTERM, which is what a host sends when it shuts down.
  [[nodiscard]] std::optional<std::string> terminated_rank() const { return terminated_; }
  /// From the last checkpoint to the death. Nothing for a program that keeps no checkpoint.
  [[nodiscard]] std::optional<double> lost_seconds() const;

 private:
  enum class State : std::uint8_t { awaited, running, ended, lost, silent };
  struct Rank {
    int host = 0;
    State state = State::awaited;
    Connection connection{};
    double silent_seconds = 0;
    bool has_answered = false;
    int runtimes = 0;
    bool is_starting_mpi = false;
  };

  [[nodiscard]] std::string name_of(const Rank& rank) const;
  void take_report(Rank& rank, Message message);
  void take_end(Rank& rank, Message& message);
  void check_silence(Rank& rank);
  void check_start_of_mpi(double seconds);
  /// `seconds_ago` is when it may have happened.
  void note_death(const std::string& cause, double seconds_ago = 0);
  void ping_all();

  const Layout layout_;
  const double silence_seconds_;
  std::vector<Rank> ranks_;
  /// The seconds that `advance` has counted, which is the clock of the times below.
  double now_ = 0;
  int admitted_ = 0;
  double last_admitted_at_ = 0;
  /// How long a rank has been in MPI_Init although another had ended.
  double stranded_seconds_ = 0;
  int signal_ = 0;
  std::optional<double> pinged_at_;

  std::optional<std::string> death_;
  double died_at_ = 0;
  /// The program's own failure, or an end without MPI_Finalize, and when the others must follow.
  std::optional<Ending> failure_;
  double failure_deadline_ = INFINITY;
  bool is_failure_confirmed_ = false;
  /// The first rank that ended in a way that may leave the others waiting.
  std::string quitter_;

  bool has_checkpoint_ = false;
  bool is_without_checkpoint_ = false;
  double saved_at_ = 0;
  bool has_progressed_ = false;
  std::optional<std::string> terminated_;
};

}  // namespace run
