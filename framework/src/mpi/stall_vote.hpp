// Finds that all ranks have ended, or that those that have not are all stuck in MPI calls.
#pragma once

#include <climits>
#include <optional>

#include "communicator.hpp"

namespace rivno::detail {

/// A series of reductions over all ranks. A rank takes part only when it has ended or has waited
/// long, so a round ends only when that holds for all of them. Its calls must not overlap.
class StallVote {
 public:
  static constexpr int none = INT_MAX;

  /// The result is each member's minimum over all ranks.
  struct Ballot {
    int has_ended = 0;
    /// 1 if the rank is where it was in the last round.
    int is_unchanged = 0;
    // The rank's own number, or `none`.
    int ended_rank = none;
    int failed_rank = none;
    /// Its wait may be for an ended rank.
    int suspect_rank = none;
  };

  [[nodiscard]] bool is_open() const { return round_ != MPI_REQUEST_NULL; }

  void cast(const Communicator& comm, const Ballot& ballot) {
    ballot_ = ballot;
    MPI_Iallreduce(MPI_IN_PLACE, &ballot_, sizeof(Ballot) / sizeof(int), MPI_INT, MPI_MIN,
                   comm.get(), &round_);
  }

  /// Once for each round.
  std::optional<Ballot> take_result() {
    return is_open() && test(round_) ? std::optional(ballot_) : std::nullopt;
  }

 private:
  Ballot ballot_;
  MPI_Request round_ = MPI_REQUEST_NULL;
};

}  // namespace rivno::detail
