#include "crew.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <optional>

namespace rivno::detail {

struct Crew::Arena {
  std::optional<tbb::global_control> parallelism;
  std::optional<tbb::global_control> stack;
  tbb::task_arena threads;
};

Crew::Crew(int threads, std::uint64_t stack_bytes) {
  if (threads == 1) return;
  arena_ = std::make_unique<Arena>();
  if (threads > tbb::info::default_concurrency()) {
    arena_->parallelism.emplace(tbb::global_control::max_allowed_parallelism, threads);
  }
  if (stack_bytes > 0) arena_->stack.emplace(tbb::global_control::thread_stack_size, stack_bytes);
  arena_->threads.initialize(threads);
}

Crew::~Crew() = default;

void Crew::run(int workers, const std::function<void(int)>& body) {
  if (workers == 1) {
    body(0);
    return;
  }
  // Isolated, or a `compute` that waits for TBB work of its own could pick up a worker that has not
  // started, and that worker would wait for the very piece beneath it.
  const auto isolated = [&](int index) { tbb::this_task_arena::isolate([&] { body(index); }); };
  arena_->threads.execute([&] {
    tbb::task_group group;
    for (int index = 1; index < workers; ++index) group.run([&, index] { isolated(index); });
    isolated(0);
    group.wait();
  });
}

}  // namespace rivno::detail
