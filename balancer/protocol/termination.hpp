// How a job ends: rank 0's outcome goes down the spanning tree, and the ranks' records come up. A
// failure then goes down once more, so that no rank throws while a piece still runs on another.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "balancer/policy/victims.hpp"
#include "message.hpp"

namespace rivno::detail {

/// The same on every rank: a packed result, or a failure.
struct JobOutcome {
  std::shared_ptr<const Bytes> result;
  std::optional<Failure> failure;
};

class Termination {
 public:
  explicit Termination(const SpanningTree& tree) : tree_(tree) {}

  /// The first outcome stands. A second one says that all ranks have stopped.
  void announce(JobOutcome outcome, Outbox& outbox);

  /// An outcome that each rank reaches alone, because a rank has left and the tree is broken.
  void abandon(Failure failure);

  /// Ends a job that is decided, where no rank sends its record.
  void skip_records() { needs_no_records_ = true; }

  /// Takes the records of a child's subtree, or this rank's own once its workers have stopped.
  void collect(std::vector<RankRecord> records, Outbox& outbox);

  [[nodiscard]] bool decided() const { return decided_; }
  [[nodiscard]] const JobOutcome& outcome() const { return outcome_; }
  [[nodiscard]] bool over() const {
    return needs_no_records_ || (has_all_records() && !awaits_other_ranks());
  }
  /// On rank 0: those of all ranks, in rank order once the job is over.
  [[nodiscard]] const std::vector<RankRecord>& records() const { return records_; }
  std::vector<RankRecord>& records() { return records_; }

 private:
  [[nodiscard]] bool has_all_records() const { return reports_ > tree_.children.size(); }
  [[nodiscard]] bool awaits_other_ranks() const;
  void tell_children(Outbox& outbox) const;

  const SpanningTree& tree_;
  JobOutcome outcome_;
  bool decided_ = false;
  bool have_all_stopped_ = false;
  bool needs_no_records_ = false;
  std::size_t reports_ = 0;
  std::vector<RankRecord> records_;
};

}  // namespace rivno::detail
