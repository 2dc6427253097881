// Submitted tasks that use the same part of an array run in the order of their submission, if
// either writes it.
#pragma once

#include <map>
#include <optional>
#include <rivno/detail/submission.hpp>
#include <vector>

#include "balancer/protocol/message.hpp"

namespace rivno::detail {

/// Nothing for a task that may use any array, since it is not made yet. It runs the user's code.
std::optional<std::vector<Need>> needs_of(const Submission& submission);

class TaskOrder {
 public:
  /// Appends the unfinished calls that this one must follow.
  void add(CallId call, std::optional<std::vector<Need>> needs, std::vector<CallId>& after);
  void end(CallId call);

 private:
  using Calls = std::map<CallId, std::optional<std::vector<Need>>>;
  Calls readers_;
  Calls writers_;
};

}  // namespace rivno::detail
