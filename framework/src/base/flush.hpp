// Writes out what the program has printed, before Rivno ends it.
#pragma once

#include <functional>

namespace rivno::detail {

/// The streams of C++, C and gfortran. It gives up on a stream that a stuck thread has locked.
void flush_output(double seconds_for_gfortran = 1);

/// The same streams, on this thread. It waits for their locks.
void flush_streams();

/// C's standard output alone, and only if no thread is using it. Safe while the program goes on.
void try_flush_stdout();

/// Runs `step` on a thread of its own, and leaves it running if it takes over `seconds`.
void run_for_at_most(double seconds, const std::function<void()>& step);

}  // namespace rivno::detail
