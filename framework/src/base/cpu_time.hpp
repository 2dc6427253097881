// How long this thread has had its core, and how long it was ready to run while something else had
// it.
#pragma once

namespace rivno::detail {

double thread_cpu_seconds();

/// Since the last answer that was not 0. It does not look within `interval_seconds` of its last
/// look.
double take_queued_seconds(double now, double interval_seconds);

}  // namespace rivno::detail
