// The threads of a rank's workers, but for worker 0. They are TBB's, in an arena of our own, and go
// back to TBB when no job has come for a moment. Workers that need a stack of a set size, and those
// that drive GPUs beside all the cores, have threads of their own.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "base/background_thread.hpp"

namespace rivno::detail {

class ThreadTeam {
 public:
  /// How long a thread spins for its next job: in all, and before it lets others have the core.
  struct Spin {
    double busy_seconds = 0;
    double seconds = 0;
  };

  /// `make_body(worker)` gives what that worker's thread runs. `stack_bytes` is 0 for the default.
  ThreadTeam(int threads, std::uint64_t stack_bytes, Spin spin,
             std::function<std::function<void()>(int)> make_body);
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;
  ~ThreadTeam();

  /// Not while another thread may call `wake`.
  void grow_to(int workers);
  /// Each of the first `workers` runs its body, once more if it is in it now. One may start late or
  /// never, so worker 0 must be able to finish a job alone.
  void wake(int workers);

 private:
  enum class State : std::uint8_t { parked, woken, running };
  struct alignas(64) Member {
    std::atomic<State> state = State::parked;
    std::function<void()> body;
    std::optional<BackgroundThread> own_thread;
  };
  struct Arena;

  void serve(Member& member);

  std::uint64_t stack_bytes_;
  Spin spin_;
  std::function<std::function<void()>(int)> make_body_;
  std::atomic<bool> stopping_ = false;
  /// Null where TBB supplies no thread.
  std::unique_ptr<Arena> arena_;
  /// From worker 1 on.
  std::deque<Member> members_;
};

}  // namespace rivno::detail
