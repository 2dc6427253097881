// In which of its open jobs a rank may ask for work.
#pragma once

#include "job_protocol.hpp"

namespace rivno::detail {

/// Lasts for one look at a rank's jobs, which are advanced through it from the oldest on.
class StealBudget {
 public:
  /// A steal round is one request at a time, and in a job's tail most are refused. Several at once
  /// hide that wait; one in every open job would bring far more than the rank can start.
  static constexpr int most_at_once = 4;

  /// `idle` says that a worker has nothing to do in any job.
  explicit StealBudget(bool idle) : left_(idle ? most_at_once : 0) {}

  /// A job that may not ask keeps its place in its steal round, so one that has gone quiet
  /// stays quiet while the rank lives on other jobs.
  void advance(JobProtocol& job, double now) {
    job.advance(now, left_ > 0);
    if (left_ > 0 && job.awaits_answer(now)) --left_;
  }

  [[nodiscard]] bool may_begin() const { return left_ > 0; }

 private:
  int left_;
};

}  // namespace rivno::detail
