#include "thread_team.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
#include <deque>
#include <optional>

#include "base/background_thread.hpp"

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

class TbbThreadTeam final : public ThreadTeam {
 public:
  explicit TbbThreadTeam(int threads) : arena_(threads) {
    if (threads > tbb::info::default_concurrency()) {
      parallelism_.emplace(tbb::global_control::max_allowed_parallelism, threads);
    }
  }

  void run(int workers, const Body& body) override {
    if (workers == 1) {
      body(0);
      return;
    }
    // Isolated, or a `compute` that waits for TBB work of its own could pick up a worker that has
    // not started, and that worker would wait for the very piece beneath it.
    const auto isolated = [&](int index) { tbb::this_task_arena::isolate([&] { body(index); }); };
    arena_.execute([&] {
      tbb::task_group group;
      for (int index = 1; index < workers; ++index) group.run([&, index] { isolated(index); });
      isolated(0);
      group.wait();
    });
  }

 private:
  std::optional<tbb::global_control> parallelism_;
  tbb::task_arena arena_;
};

class OwnThreadTeam final : public ThreadTeam {
 public:
  OwnThreadTeam(int threads, std::uint64_t stack_bytes) {
    for (int index = 1; index < threads; ++index) {
      const auto task = [this, index] {
        (*body_)(index);
        --running_;
        running_.notify_one();
      };
      threads_.emplace_back(task, stack_bytes);
    }
  }

  void run(int workers, const Body& body) override {
    body_ = &body;
    running_ = workers - 1;
    for (int index = 1; index < workers; ++index) threads_[index - 1].send();
    body(0);
    for (int left = running_; left > 0; left = running_) running_.wait(left);
  }

 private:
  const Body* body_ = nullptr;
  std::atomic<int> running_ = 0;
  std::deque<BackgroundThread> threads_;
};

}  // namespace

std::unique_ptr<ThreadTeam> ThreadTeam::of_own_threads(int threads, std::uint64_t stack_bytes) {
  return std::make_unique<OwnThreadTeam>(threads, stack_bytes);
}

std::unique_ptr<ThreadTeam> ThreadTeam::create(int threads, std::uint64_t stack_bytes) {
  // TBB cannot resize the stacks of the threads that a program has already made it start.
  if (stack_bytes > 0 || under_thread_sanitizer) return of_own_threads(threads, stack_bytes);
  return std::make_unique<TbbThreadTeam>(threads);
}

}  // namespace rivno::detail
