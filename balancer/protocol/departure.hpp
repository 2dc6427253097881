// Spreads the news that a rank has left.
#pragma once

#include <optional>
#include <vector>

#include "balancer/policy/victims.hpp"
#include "message.hpp"

namespace rivno::detail {

/// Every rank tells its parent and children once, so one
/// that has left never has to pass anything on.
class Departure {
 public:
  explicit Departure(const RankTopology& topology) : topology_(topology) {}

  /// This rank leaves, and will not join `next_job`.
  std::vector<Message> leave(JobId next_job, Failure::Kind why = Failure::Kind::error);
  std::vector<Message> hear(const Message& news);

  /// Why `job` can never end, if it cannot.
  [[nodiscard]] std::optional<Failure> failure_of(JobId job) const;

 private:
  std::vector<Message> spread(JobId job, Failure failure);

  const RankTopology& topology_;
  JobId first_failed_ = 0;
  std::optional<Failure> failure_;
};

}  // namespace rivno::detail
