// From an exception on one rank to the same exception on all.
#pragma once

#include "balancer/protocol/message.hpp"

namespace rivno::detail {

/// The failure that the exception being handled stands for.
Failure current_failure(int rank);

Failure stopped_by(Stop why);
Failure ended_by_signal();

/// Throws what the program should see. For a suspension, it finalises MPI and exits instead.
[[noreturn]] void raise(const Failure& failure);

/// A failed check, or a signal with no checkpoint, ends the program as a suspension does, but with
/// this status.
void end_with_status(int status);

/// From any thread: ends all ranks with a suspension's status, whatever they are doing.
[[noreturn]] void abort_suspended();

}  // namespace rivno::detail
