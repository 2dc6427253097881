// The threads of a rank's workers: TBB's, in an arena of our own.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace rivno::detail {

class Crew {
 public:
  /// `stack_bytes` is 0 for the default.
  Crew(int threads, std::uint64_t stack_bytes);
  ~Crew();

  /// Runs `body(0)` on this thread and the other indices beside it. TBB may start one late, even
  /// after `body(0)` has returned, so worker 0 must be able to finish the job alone.
  void run(int workers, const std::function<void(int)>& body);

 private:
  struct Arena;
  std::unique_ptr<Arena> arena_;
};

}  // namespace rivno::detail
