// Ends a job in which one rank has come to finalise MPI, while another waits for it in an MPI call
// of the program's. Calls that are only slow may take as long as they like.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "base/cpu_time.hpp"
#include "communicator.hpp"
#include "program_calls.hpp"
#include "stall_vote.hpp"

namespace rivno::detail {

/// A rank that has ended, and has had to wait, sends a notice to the ranks whose numbers are
/// nearest to its own. Their receives were posted at the start, so MPI fills them during the
/// blocked call itself, and another thread can read them at any thread level. A waiting
/// rank also asks ranks that are further away for their notices. Under MPI_THREAD_MULTIPLE the
/// other thread does that, and otherwise the waiting thread itself, which then waits by polling.
///
/// Where a call does not show whom it waits for, the job ends once all ranks that have not ended
/// have been in the same calls for two rounds of a `StallVote`.
///
/// One for a process, on all of MPI_COMM_WORLD. Safe for all threads.
class EndWatch : boost::noncopyable {
 public:
  /// Collective, on the thread that is to be watched.
  EndWatch(const Communicator& world, double patience_seconds);
  ~EndWatch();

  /// Now and then, from any other thread.
  void look() { look(has_thread_multiple_); }
  /// This rank has ended, perhaps on an uncaught Error. True once all have, and nothing is in
  /// flight.
  bool poll_at_end(bool has_failed);
  /// After that: the lowest rank that had failed.
  [[nodiscard]] std::optional<int> first_failed() const;

 private:
  struct Notice {
    [[nodiscard]] bool has_come() const { return has_unawaited_sends >= 0; }

    /// The sender's `collectives_with` the receiver.
    CollectiveCounts collectives{};
    std::int64_t has_unawaited_sends = -1;
  };
  struct Incoming {
    Notice notice;
    MPI_Request receive = MPI_REQUEST_NULL;
  };
  struct Outgoing {
    Notice notice;
    MPI_Request send = MPI_REQUEST_NULL;
  };
  enum class Stage : std::uint8_t { running, waiting_for_ends, draining, in_barrier, done };

  void look(bool may_call_mpi);
  void expect_notice(int rank);
  void send_notice(int rank);
  [[nodiscard]] Notice notice_from(int rank) const;
  [[nodiscard]] bool knows_of_an_end() const;
  /// A rank that has ended, and without which that wait cannot end.
  [[nodiscard]] std::optional<int> missing_rank(Awaited awaited) const;
  void ask_for_notices(Awaited awaited);
  [[nodiscard]] bool may_need_ended_rank(Awaited awaited) const;
  void vote_while_waiting(double now);
  void vote_at_end(bool has_failed);
  void receive_questions();
  void wait_for_ends(double seconds);

  const Communicator comm_;
  const double patience_seconds_;
  /// Another of the program's threads may then satisfy a receive from any source.
  bool has_thread_multiple_ = false;
  std::vector<int> near_ranks_;
  std::mutex mutex_;
  std::map<int, Incoming> incoming_;
  std::deque<Outgoing> outgoing_;

  ProgramWait wait_;
  double waiting_since_ = 0;
  std::optional<double> missing_since_;

  StallVote vote_;
  std::optional<ProgramWait> wait_at_last_vote_;
  double last_round_ended_at_ = 0;
  OtherThreadsLoad other_threads_;

  Stage stage_ = Stage::running;
  MPI_Request barrier_ = MPI_REQUEST_NULL;
  int first_failed_ = StallVote::none;
  bool has_voted_at_end_ = false;
  double ended_at_ = 0;
  bool has_told_near_ranks_ = false;
  double next_warning_seconds_;
};

}  // namespace rivno::detail
