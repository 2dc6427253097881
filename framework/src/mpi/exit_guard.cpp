#include "exit_guard.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <rivno/detail/running_items.hpp>
#include <utility>

#include "abort.hpp"

namespace rivno::detail {
namespace {

thread_local const InOperator* innermost_operator = nullptr;
thread_local bool has_made_runtime = false;
std::atomic<int> runs_in_progress = 0;
std::atomic<bool> exit_is_allowed = false;
pid_t guarded_process = 0;
int guarded_rank = 0;

void fail_job(const std::string& place) {
  // A child that an operator has forked may exit.
  if (getpid() != guarded_process || exit_is_allowed) return;
  abort_job(1, fmt::format("exit or STOP was called on rank {} {}, so the run has no result; to "
                           "fail an item, throw an exception or call rivno_fail",
                           guarded_rank, place));
}

/// `exit` destroys its thread's own objects before any static one, which workers may be using.
struct ThreadExit {
  ~ThreadExit() {
    if (innermost_operator != nullptr) fail_if_exit_ends_run();
  }
};

}  // namespace

void fail_if_exit_ends_run() {
  if (innermost_operator != nullptr) fail_job(innermost_operator->place());
  // An operator may have threads of its own, such as OpenMP's.
  if (runs_in_progress > 0 && !has_made_runtime) fail_job("during a run");
}

void guard_exits(int world_rank) {
  has_made_runtime = true;
  static std::once_flag once;
  std::call_once(once, [&] {
    guarded_process = getpid();
    guarded_rank = world_rank;
    std::atexit(fail_if_exit_ends_run);
    std::at_quick_exit(fail_if_exit_ends_run);
  });
}

bool is_outside_calls() { return has_made_runtime && innermost_operator == nullptr; }

void allow_exit() { exit_is_allowed = true; }

RunInProgress::RunInProgress() { ++runs_in_progress; }
RunInProgress::~RunInProgress() { --runs_in_progress; }

InOperator::InOperator(const Work* work, const Piece* piece)
    : work_(work), piece_(piece), outer_(std::exchange(innermost_operator, this)) {
  [[maybe_unused]] thread_local const ThreadExit on_exit_of_thread;
  running_items = {};
}

InOperator::~InOperator() { innermost_operator = outer_; }

std::string InOperator::place() const {
  return piece_ != nullptr ? "in " + work_->name_items(*piece_, running_items)
                           : "in a function that Rivno called during a run";
}

}  // namespace rivno::detail
