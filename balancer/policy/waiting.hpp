// When a rank looks for messages. The runtime and the simulator both keep to these times.
#pragma once

#include <algorithm>

namespace rivno::detail::waiting {

/// A busy worker looks between pieces, if no worker of its rank has for this long.
inline constexpr double poll_interval_seconds = 25e-6;

/// An idle thread looks without pause for this long after its last message, and then naps.
constexpr double spin_seconds(bool more_threads_than_cores) {
  return more_threads_than_cores ? 20e-6 : 500e-6;
}

inline constexpr double usual_nap_seconds = 1e-3;

/// Naps grow with the wait, so that the delay is a small share of it.
constexpr double idle_nap_seconds(double waited_seconds) {
  return waited_seconds > 0.1 ? 2 * usual_nap_seconds
                              : std::clamp(waited_seconds / 8, 20e-6, usual_nap_seconds);
}

// The progress thread looks for messages while the workers are inside long pieces. It shares a core
// with one, and each time it wakes costs that worker a few microseconds. So while a worker has
// looked within `fresh_poll_seconds` it rests, twice as long each time, and it naps briefly only
// just after a message.
inline constexpr double fresh_poll_seconds = 400e-6;
inline constexpr double shortest_progress_thread_nap_seconds = 200e-6;
inline constexpr double longest_rest_seconds = 4e-3;

/// Data moves only while its rank looks.
inline constexpr double transfer_nap_seconds = 100e-6;

constexpr double progress_thread_nap_seconds(double since_message_seconds) {
  return std::clamp(since_message_seconds / 2, shortest_progress_thread_nap_seconds,
                    usual_nap_seconds);
}

/// A walk through a tree with no sizes shows its pieces to thieves at least this often.
inline constexpr double longest_private_seconds = 1e-3;

/// A piece this late shows that the last one's pace no longer holds, so lending pays.
inline constexpr double overdue_seconds = 0.5e-3;

}  // namespace rivno::detail::waiting
