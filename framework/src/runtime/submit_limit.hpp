// How far `submit` may run ahead of the tasks that have ended.
#pragma once

#include <cstddef>

namespace rivno::detail {

/// A rank cannot know whether its tasks wait for something that the program does only after it has
/// submitted more. So a wait in which no task ends is given up, and the limit and the next wait are
/// doubled. That rules out deadlock, and slow tasks still find a limit that holds.
struct SubmitLimit {
  [[nodiscard]] bool is_reached(std::size_t unfinished) const { return unfinished >= most_tasks; }
  /// Lower than the limit, so that the program is not woken for every task.
  [[nodiscard]] std::size_t resumes_at() const { return most_tasks - 256; }

  void give_up() {
    most_tasks *= 2;
    patience_seconds *= 2;
  }

  std::size_t most_tasks = 4096;
  double patience_seconds = 0.25;
};

}  // namespace rivno::detail
