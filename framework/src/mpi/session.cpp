#include "session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <map>
#include <mutex>
#include <rivno/error.hpp>
#include <string_view>

#include "base/clock.hpp"
#include "launcher.hpp"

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
  bool hooked = false;
  bool owns_mpi = false;
  bool several_hosts = false;

  bool drain() {
    std::erase_if(draining, [](const Retired& old) { return old.transport->drained(); });
    return draining.empty();
  }
};

// Never destroyed, since a Runtime may itself be static.
Process& process() {
  static auto* const instance = new Process;
  return *instance;
}

// MPICH 4 over TCP often hangs in MPI_Finalize unless every connection is made and has gone quiet.
void let_connections_settle() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  const std::string_view text(version.data());
  if (!text.starts_with("MPICH") || text.substr(text.find_first_of("0123456789"), 2) != "4.")
    return;

  const Communicator world = Communicator::duplicate(MPI_COMM_WORLD);
  world.barrier();
  const std::vector<int> out(world.size());
  std::vector<int> in(world.size());
  MPI_Alltoall(out.data(), 1, MPI_INT, in.data(), 1, MPI_INT, world.get());
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

bool is_unwinding_alone() { return std::uncaught_exceptions() > 0 && !ErrorCount::any(); }

void abort_job() {
  std::cout.flush();
  std::cerr << fmt::format(
      "rivno: rank {} left by an exception, and other ranks have not ended {} s later; "
      "aborting the job\n",
      rank_in_world(), grace_seconds);
  std::fflush(nullptr);
  abort_world(1);
}

void shut_down_sessions() {
  const std::lock_guard lock(process().mutex);
  for (const auto& [session, shutdown] : process().sessions) {
    if (shutdown) shutdown();
  }
  for (const Backoff backoff(200e-6); !process().drain(); backoff.pause()) {
    // They may be waiting for this rank in an MPI call of the program's, where no packet reaches.
    const bool left_alone = std::ranges::any_of(process().draining, &Retired::left_alone);
    if (left_alone && backoff.waited_seconds() > grace_seconds) abort_job();
  }
}

// All ranks may give up their Runtime at about the same time, as when each throws alike.
void wait_for_peers() {
  for (const Backoff backoff(200e-6); backoff.waited_seconds() < peer_wait_seconds;
       backoff.pause()) {
    if (process().drain()) return;
  }
  for (Retired& old : process().draining) old.left_alone = true;
}

// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, while MPI still works.
void hook_finalize() {
  const auto on_delete = [](MPI_Comm, int, void*, void*) {
    shut_down_sessions();
    return int{MPI_SUCCESS};
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  MPI_Comm_free_keyval(&key);
}

}  // namespace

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
  if (!is_mpi_running()) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    process().owns_mpi = true;
  }
  if (!std::exchange(process().hooked, true)) hook_finalize();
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
  shut_down_sessions();
  if (process().several_hosts) let_connections_settle();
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
  shut_down_sessions();
  // One rank's abort is enough.
  abort_world(status, rank_in_world() == 0 ? 200 : 2000);
  std::_Exit(status);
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

void MpiSession::note_several_hosts() {
  const std::lock_guard lock(process().mutex);
  process().several_hosts = true;
}

bool MpiSession::allows_any_thread() {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  return level >= MPI_THREAD_SERIALIZED;
}

}  // namespace rivno::detail
