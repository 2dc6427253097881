#include "thread_team.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include "base/affinity.hpp"
#include "base/clock.hpp"

namespace rivno::detail {
namespace {

// ThreadSanitizer cannot see TBB hand a task to another thread, and would report every job.
#if defined(__SANITIZE_THREAD__)
constexpr bool under_thread_sanitizer = true;
#elif defined(__has_feature)
constexpr bool under_thread_sanitizer = __has_feature(thread_sanitizer);
#else
constexpr bool under_thread_sanitizer = false;
#endif

}  // namespace

struct ThreadTeam::Arena {
  explicit Arena(int its_threads) : threads(its_threads), arena(threads) {
    if (threads > tbb::info::default_concurrency()) {
      parallelism.emplace(tbb::global_control::max_allowed_parallelism, threads);
    }
  }

  int threads;
  std::optional<tbb::global_control> parallelism;
  tbb::task_arena arena;
  /// Isolated, so that a cancellation in the program's own use of TBB cannot reach it.
  tbb::task_group_context context{tbb::task_group_context::isolated};
  tbb::task_group group{context};
};

ThreadTeam::ThreadTeam(int threads, std::uint64_t stack_bytes, Spin spin,
                       std::function<std::function<void()>(int)> make_body)
    : stack_bytes_(stack_bytes), spin_(spin), make_body_(std::move(make_body)) {
  // TBB cannot resize the stacks of the threads that a program has already made it start.
  if (threads > 1 && stack_bytes == 0 && !under_thread_sanitizer)
    arena_ = std::make_unique<Arena>(threads);
  grow_to(threads);
}

ThreadTeam::~ThreadTeam() {
  stopping_ = true;
  if (arena_) arena_->arena.execute([this] { arena_->group.wait(); });
}

void ThreadTeam::grow_to(int workers) {
  for (int worker = 1 + static_cast<int>(members_.size()); worker < workers; ++worker) {
    Member& member = members_.emplace_back();
    member.body = make_body_(worker);
    if (arena_ && worker < arena_->threads) continue;
    member.own_thread.emplace([this, &member] { serve(member); }, stack_bytes_);
  }
}

void ThreadTeam::wake(int workers) {
  for (int worker = 1; worker < workers; ++worker) {
    Member& member = members_[worker - 1];
    if (member.state.exchange(State::woken) != State::parked) continue;
    if (member.own_thread) {
      member.own_thread->send();
      continue;
    }
    // Isolated, or a `compute` that waits for TBB work of its own could pick up a worker that has
    // not started, and that worker would wait for the very piece beneath it.
    const auto task = [this, &member] { tbb::this_task_arena::isolate([&] { serve(member); }); };
    arena_->arena.execute([&] { arena_->group.run(task); });
  }
}

// It spins before it parks, so that a program's next step finds it awake.
void ThreadTeam::serve(Member& member) {
  if (!stopping_) unpin_thread();
  for (State running = State::woken; running == State::woken && !stopping_;) {
    member.state = running = State::running;
    member.body();
    for (const Backoff backoff(spin_.seconds);
         member.state == running && !stopping_ && backoff.spinning();) {
      backoff.spin(spin_.busy_seconds);
    }
    member.state.compare_exchange_strong(running, State::parked);
  }
}

}  // namespace rivno::detail
