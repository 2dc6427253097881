#include "session.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <map>
#include <mutex>
#include <rivno/error.hpp>

#include "abort.hpp"
#include "base/clock.hpp"
#include "base/loaded_objects.hpp"
#include "end_watch.hpp"
#include "finalize_hang.hpp"
#include "launcher.hpp"
#include "monitor_link.hpp"
#include "uncaught.hpp"

#ifndef OPEN_MPI
// Only Open MPI has it. The opposite mistake, a Rivno for Open MPI with another MPI, does not link.
extern "C" [[gnu::weak]] char ompi_mpi_comm_world;
#endif

namespace rivno::detail {
namespace {

// How long a rank that an exception of its own unwinds waits for the others: first in its Runtime's
// destructor, and again when it comes to finalise MPI.
constexpr double peer_wait_seconds = 1;
constexpr double grace_seconds = 5;

struct Retired {
  std::unique_ptr<Transport> transport;
  /// An exception destroyed its Runtime, and the other ranks kept theirs.
  bool left_alone = false;
};

struct Process {
  std::recursive_mutex mutex;
  /// In the order of their making, which ranks agree on, since a shutdown may wait for other ranks.
  std::map<std::uint64_t, std::function<void()>> sessions;
  std::uint64_t sessions_made = 0;
  std::vector<Retired> draining;
  bool owns_mpi = false;
  pid_t id = getpid();
  /// A watchdog must not wait for `mutex`, whose holder may be waiting for that watchdog to end.
  std::mutex watch_mutex;
  /// Set under both mutexes.
  std::optional<EndWatch> watch;
  std::optional<int> first_failed;

  bool drain() {
    std::erase_if(draining, [](const Retired& old) { return old.transport->drained(); });
    return draining.empty();
  }
};

std::atomic<bool> has_hooks = false;

// Never destroyed, since a Runtime may itself be static.
Process& process() {
  static auto* const instance = new Process;
  return *instance;
}

void shut_down_sessions() {
  for (const auto& [session, shutdown] : process().sessions) {
    if (shutdown) shutdown();
  }
}

bool poll_watch() { return !process().watch || process().watch->poll_at_end(has_uncaught_error()); }

template <class Done>
void wait_until(const Done& done) {
  for (const Backoff backoff(200e-6); !done(); backoff.pause()) {
    // They may be waiting for this rank in an MPI call of the program's, where no packet reaches.
    const bool left_alone = std::ranges::any_of(process().draining, &Retired::left_alone);
    if (left_alone && backoff.waited_seconds() > grace_seconds) {
      abort_job(1, fmt::format("rank {} left by an exception, and other ranks have not ended {} s "
                               "later; aborting the job",
                               rank_in_world(), grace_seconds));
    }
  }
}

void prepare_to_finalize() {
  const std::lock_guard lock(process().mutex);
  shut_down_sessions();
  // Another rank may abort the job while this one waits.
  std::cout.flush();
  std::fflush(nullptr);
  wait_until([] {
    const bool is_drained = process().drain();
    return poll_watch() && is_drained;
  });
  const std::lock_guard watch_lock(process().watch_mutex);
  if (process().watch) process().first_failed = process().watch->first_failed();
  process().watch.reset();
}

bool drain_for(double seconds) {
  for (const Backoff backoff(200e-6); !process().drain(); backoff.pause()) {
    if (backoff.waited_seconds() > seconds) return false;
  }
  return true;
}

// All ranks may give up their Runtime at about the same time, as when each throws alike.
void wait_for_peers() {
  if (drain_for(peer_wait_seconds)) return;
  for (Retired& old : process().draining) old.left_alone = true;
}

// It runs after the program's own exit handlers and destructors, any of which may finalise MPI.
// A launcher would end the job without saying why, and MPICH's may report success.
[[gnu::destructor]] void refuse_lone_exit() {
  if (!has_hooks || getpid() != process().id || is_aborting() || is_finalized()) return;
  const std::unique_lock lock(process().mutex, std::try_to_lock);
  if (!lock || !process().sessions.empty() || drain_for(grace_seconds)) return;
  abort_job(1, fmt::format("rank {} ended without MPI_Finalize, while other ranks still have their "
                           "Runtime; aborting the job",
                           rank_in_world()));
}

}  // namespace

bool is_unwinding_alone() { return std::uncaught_exceptions() > 0 && !ErrorCount::any(); }

MpiSession::MpiSession() {
#ifndef OPEN_MPI
  if (&ompi_mpi_comm_world != nullptr) {
    throw Error("Rivno was built with MPICH or its kin, but the program is linked to Open MPI");
  }
#endif
  const std::lock_guard lock(process().mutex);
  if (is_finalized()) {
    throw Error(
        "MPI is already finalised; keep one Runtime for the whole program, or call MPI_Init and "
        "MPI_Finalize yourself");
  }
  link_to_monitor();
  if (!is_mpi_running()) {
    detach_from_slurm_shell();
    const StartingMpi starting;
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
    process().owns_mpi = true;
  }
  if (!has_hooks.exchange(true)) {
    // MPI, TBB and `std::terminate` all keep pointers to Rivno's functions.
    keep_own_code_loaded();
    prevent_hang_in_finalize();
    call_in_finalize(prepare_to_finalize);
    handle_uncaught_errors();
  }
  number_ = process().sessions_made++;
  process().sessions[number_] = nullptr;
}

MpiSession::~MpiSession() {
  const std::lock_guard lock(process().mutex);
  process().sessions.erase(number_);
  if (is_unwinding_alone() && !is_finalized()) wait_for_peers();
  if (!process().sessions.empty() || !process().owns_mpi) return;
  if (std::uncaught_exceptions() == 0) {
    finalize_now();
    return;
  }
  // The program's handler must have its say first: finalising may end in an abort, and Open MPI
  // kills all ranks once one has exited with a failure.
  std::atexit([] {
    std::cout.flush();
    std::fflush(nullptr);
    finalize_now();
  });
}

void MpiSession::finalize_now() {
  const std::lock_guard lock(process().mutex);
  if (is_finalized()) return;
  prepare_to_finalize();
  MPI_Finalize();
}

void MpiSession::end_job(int status) {
  // Once it has passed on a signal, MPICH's launcher may report 0 for ranks that finalise MPI.
  if (!is_launcher_of_mpich() || is_finalized()) {
    finalize_now();
    std::exit(status);
  }
  std::cout.flush();
  std::fflush(nullptr);
  const std::lock_guard lock(process().mutex);
  shut_down_sessions();
  wait_until([] { return process().drain(); });
  // One rank's abort is enough.
  abort_job(status, {}, rank_in_world() == 0 ? 0.2 : 2);
}

void MpiSession::before_finalize(std::function<void()> shutdown) const {
  const std::lock_guard lock(process().mutex);
  process().sessions[number_] = std::move(shutdown);
}

void MpiSession::retire(std::unique_ptr<Transport> transport) {
  const std::lock_guard lock(process().mutex);
  process().draining.push_back({std::move(transport)});
  process().drain();
}

void MpiSession::watch_for_early_ends(const Communicator& comm, double patience_seconds) {
  int likeness = MPI_UNEQUAL;
  MPI_Comm_compare(comm.get(), MPI_COMM_WORLD, &likeness);
  if (likeness != MPI_CONGRUENT) return;
  const std::scoped_lock lock(process().mutex, process().watch_mutex);
  if (!process().watch) process().watch.emplace(comm, patience_seconds);
}

void MpiSession::look_for_early_ends() {
  const std::lock_guard lock(process().watch_mutex);
  if (process().watch) process().watch->look();
}

std::optional<int> MpiSession::first_failed_rank() { return process().first_failed; }

bool MpiSession::allows_any_thread() {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  return level >= MPI_THREAD_SERIALIZED;
}

}  // namespace rivno::detail
