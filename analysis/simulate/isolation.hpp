// SimGrid ends the process over many faults in a platform file, some as late as the first message
// on a missing route. A child process turns those into errors.
#pragma once

#include <functional>
#include <string>

namespace simulator {

/// Calls `body` in a child process, and returns its result. If it throws or dies, this throws a
/// `cli::UsageError` with its last message, except that a `FailedRun` is thrown as such.
std::string run_isolated(const std::function<std::string()>& body);

}  // namespace simulator
