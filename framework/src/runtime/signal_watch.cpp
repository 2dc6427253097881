#include "signal_watch.hpp"

#include <csignal>
#include <vector>

#include "mpi/failure.hpp"
#include "scheduler/job.hpp"

namespace rivno::detail {
namespace {

// As a shell reports a process that the signal killed.
constexpr int status_after(int signal) { return 128 + signal; }

}  // namespace

SignalWatch::SignalWatch() : handlers_(SignalHandlers::Scope::unhandled) {
  // For a rank that only hears of the signal from another.
  end_with_status(status_after(SIGTERM));
}

void SignalWatch::pass_on() {
  handlers_.reset();
  if (const int signal = SignalHandlers::last_signal(); signal != 0) std::raise(signal);
}

void SignalWatch::look(Scheduler& scheduler, double now) {
  const int signal = SignalHandlers::last_signal();
  // Only another rank may have had the signal.
  const std::optional<Failure> failure = scheduler.engine.pending_failure();
  if (signal == 0 && !(failure && failure->kind == Failure::Kind::suspended)) return;
  if (signal != 0) end_with_status(status_after(signal));
  if (!seen_at_) seen_at_ = now;
  std::vector<JobHandle> open;
  scheduler.ready.read(0, [&](const JobHandle& handle) { open.push_back(handle); });
  for (const JobHandle& handle : open) {
    if (const Gate::Pass pass(*handle.gate); pass) handle.job->channel.fail(ended_by_signal());
  }
  // Rank 0 writes the files, and so must come first.
  if (now - *seen_at_ > (scheduler.topology.rank == 0 ? 2 : 5)) abort_suspended();
}

}  // namespace rivno::detail
