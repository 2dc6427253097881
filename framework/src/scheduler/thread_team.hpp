// The threads of a rank's workers: TBB's, in an arena of our own, unless they need large stacks.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace rivno::detail {

class ThreadTeam {
 public:
  using Body = std::function<void(int)>;

  /// `stack_bytes` is 0 for the default.
  static std::unique_ptr<ThreadTeam> create(int threads, std::uint64_t stack_bytes);
  /// Threads that start at once, however many TBB has.
  static std::unique_ptr<ThreadTeam> of_own_threads(int threads, std::uint64_t stack_bytes);
  virtual ~ThreadTeam() = default;

  /// Runs `body(0)` on this thread and the other indices beside it. One may start late, even after
  /// `body(0)` has returned, so worker 0 must be able to finish the job alone.
  virtual void run(int workers, const Body& body) = 0;
};

}  // namespace rivno::detail
