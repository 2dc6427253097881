#include "abort.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

#include "base/flush.hpp"
#include "communicator.hpp"
#include "launcher.hpp"
#include "monitor_link.hpp"

namespace rivno::detail {
namespace {

std::atomic<bool> aborting = false;
std::mutex steps_mutex;

// Never destroyed, since a Runtime may be static.
std::list<BeforeAbort::Step>& steps() {
  static auto* const instance = new std::list<BeforeAbort::Step>;
  return *instance;
}

}  // namespace

void abort_job(int status, std::string_view message, double delay_seconds) {
  // MPI_Abort itself calls `exit`.
  thread_local bool is_inside = false;
  if (std::exchange(is_inside, true)) std::_Exit(status);
  if (aborting.exchange(true)) {
    while (true) pause();
  }
  flush_output();
  if (!message.empty()) {
    // A stuck thread may have the stream's lock.
    const std::string line = fmt::format("rivno: {}\n", message);
    [[maybe_unused]] const auto written = write(STDERR_FILENO, line.data(), line.size());
  }
  // It is held to the end, since a step that is late still uses its owner.
  const std::lock_guard lock(steps_mutex);
  for (const auto& step : steps()) run_for_at_most(std::max(step.seconds, 5.0), step.run);
  if (is_mpi_running()) {
    std::this_thread::sleep_for(std::chrono::duration<double>(delay_seconds));
    abort_through_monitor(rank_note::aborts, status);
    if (ranks_in_world() > 1) MPI_Abort(MPI_COMM_WORLD, status);
    tell_launcher_of_abort(status);
  }
  tell_monitor(rank_note::exits, 1);
  std::_Exit(status);
}

bool is_aborting() { return aborting; }

BeforeAbort::BeforeAbort(std::function<void()> step, double seconds) {
  const std::lock_guard lock(steps_mutex);
  step_ = steps().insert(steps().end(), {std::move(step), seconds});
}

BeforeAbort::~BeforeAbort() {
  const std::lock_guard lock(steps_mutex);
  steps().erase(step_);
}

}  // namespace rivno::detail
