// Ends a job in which some ranks have come to finalise MPI, while all the others are blocked in MPI
// calls of the program's. A rank that is only slower than the rest may take as long as it likes.
#pragma once

#include <climits>
#include <deque>
#include <mutex>
#include <optional>

#include "call_sampler.hpp"
#include "communicator.hpp"
#include "host_times.hpp"

namespace rivno::detail {

/// A rank that has ended, and has had to wait, sends a notice along the spanning tree. A rank that
/// gets it begins to sample its own thread. Ranks then vote in rounds, each of which a rank joins
/// only when it has ended or is blocked. Two rounds in a row, with no rank moving in between, show
/// a deadlock. The last round of any job finds that all have ended.
///
/// Below MPI_THREAD_MULTIPLE a blocked rank can neither vote nor pass the notice on. On one host,
/// shared memory stands in for both. On several, a blocked rank only says that it waits.
///
/// One for a process, on all of MPI_COMM_WORLD. Safe for all threads.
class EndVote {
 public:
  /// Collective, on the thread that is to be watched.
  EndVote(const Communicator& world, double patience_seconds, bool is_on_one_host);

  /// Now and then, from any other thread. It calls MPI only once a notice has come.
  void look();
  /// This rank has ended, perhaps on an uncaught Error. True once all have, and nothing is in
  /// flight.
  bool poll_at_end(bool has_failed);
  /// After that: the lowest rank that had failed.
  [[nodiscard]] std::optional<int> first_failed() const;

 private:
  static constexpr int none = INT_MAX;
  /// A round takes the least of each.
  struct Ballot {
    int ended = none;
    int blocked = none;
    int failed = none;
    /// It has not moved since before it joined the last round.
    int is_steady = 0;
  };
  struct Neighbour {
    int rank = 0;
    /// MPI writes it during the program's own calls, and `look` reads it without calling MPI.
    int ended_rank = none;
    MPI_Request receive = MPI_REQUEST_NULL;
    MPI_Request send = MPI_REQUEST_NULL;
  };

  [[nodiscard]] int peek_at_notices() const;
  void send_notices(int ended_rank);
  void join_round(Ballot own, double waiting_since, double now);
  /// True if this rank is in no round.
  bool finish_round(double now);
  [[nodiscard]] double steady_seconds() const { return patience_seconds_ / 3; }
  [[noreturn]] void abort_deadlock(int blocked_rank) const;

  const Communicator comm_;
  const double patience_seconds_;
  bool all_may_vote_ = false;
  std::mutex mutex_;
  std::optional<CallSampler> sampler_;
  std::optional<HostTimes> host_times_;
  std::deque<Neighbour> neighbours_;
  /// What this rank has sent its neighbours.
  int notice_ = none;
  std::optional<double> ended_at_;
  double next_warning_seconds_;

  MPI_Request round_ = MPI_REQUEST_NULL;
  Ballot own_;
  /// Of the last round that has finished.
  std::optional<Ballot> result_;
  Ballot incoming_;
  double joined_at_ = -1;
  double finished_at_ = 0;
};

}  // namespace rivno::detail
