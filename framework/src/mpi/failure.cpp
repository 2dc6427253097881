#include "failure.hpp"

#include <fmt/format.h>
#include <sysexits.h>

#include <atomic>
#include <cstdlib>
#include <rivno/detail/guard.hpp>
#include <rivno/error.hpp>
#include <thread>

#include "abort.hpp"
#include "base/signals.hpp"
#include "exit_guard.hpp"
#include "monitor_link.hpp"
#include "session.hpp"

namespace rivno::detail {
namespace {

std::atomic<int> ending_status = EX_TEMPFAIL;

}  // namespace

void end_with_status(int status) { ending_status = status; }

Failure current_failure(int rank) {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const OperatorError& error) {
    return {fmt::format("{} threw on rank {}{}{}: {}", error.operation, rank,
                        error.place.empty() ? "" : " at ", error.place, error.what())};
  } catch (...) {
    return {fmt::format("rank {}: {}", rank, current_text())};
  }
}

Failure stopped_by(Stop why) {
  return {why == Stop::task ? "the run was stopped by its task" : "the run reached the time limit",
          Failure::Kind::stopped};
}

Failure ended_by_signal() { return {"the program ends on a signal", Failure::Kind::suspended}; }

void raise(const Failure& failure) {
  if (failure.kind == Failure::Kind::suspended) {
    allow_exit();
    tell_monitor(rank_note::suspended, ending_status);
    // A launcher may repeat its signal, which must not kill a job that is ending in good order.
    const SignalHandlers to_the_end;
    // Other ranks may be in an MPI call of the program's, and never come to finalise.
    std::thread([] {
      std::this_thread::sleep_for(std::chrono::seconds(5));
      abort_suspended();
    }).detach();
    if (ending_status == EX_TEMPFAIL || ending_status > 128) MpiSession::end_job(ending_status);
    MpiSession::finalize_now();
    std::exit(ending_status);
  }
  if (failure.kind == Failure::Kind::stopped) throw Stopped(failure.text);
  if (failure.kind == Failure::Kind::checkpoint) throw CheckpointError(failure.text);
  throw Error(failure.text);
}

void abort_suspended() { abort_job(ending_status); }

}  // namespace rivno::detail
