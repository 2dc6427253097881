#include "finalize_hang.hpp"

#include <atomic>
#include <chrono>
#include <set>
#include <thread>

#include "base/loaded_objects.hpp"
#include "communicator.hpp"
#include "library.hpp"

namespace rivno::detail {
namespace {

using UcxWorkers = std::set<void*>;

/// Those that this thread has polled while it finalises MPI. Null on other threads. It is never
/// destroyed, since MPI may be finalised at exit.
thread_local UcxWorkers* ucx_workers = nullptr;

unsigned poll_ucx_worker(void* worker) {
  static auto* const poll = loaded_function<unsigned(void*)>("ucp_worker_progress");
  if (ucx_workers != nullptr) ucx_workers->insert(worker);
  return poll(worker);
}

void destroy_ucx_worker(void* worker) {
  if (ucx_workers != nullptr) ucx_workers->erase(worker);
  loaded_function<void(void*)>("ucp_worker_destroy")(worker);
}

/// Polls the workers until it is destroyed. This thread must not use them meanwhile.
std::jthread poll_ucx_in_background() {
  if (ucx_workers == nullptr || ucx_workers->empty()) return {};
  return std::jthread([workers = *ucx_workers](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      unsigned events = 0;
      for (void* const worker : workers) events += poll_ucx_worker(worker);
      if (events == 0) std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
  });
}

template <class Function>
void redirect_mpi_import(const char* name, Function* replacement) {
  redirect_import(loaded_function<void>("PMPI_Finalized"), name,
                  reinterpret_cast<void*>(replacement));
}

/// Once for each list of parameters, since the name is kept by type.
template <class Result, class... Parameters>
void poll_ucx_during(const char* name) {
  static auto* const blocking_call = loaded_function<Result(Parameters...)>(name);
  redirect_mpi_import(
      name, +[](Parameters... arguments) {
        const std::jthread polling = poll_ucx_in_background();
        return blocking_call(arguments...);
      });
}

void poll_ucx_during_barrier() {
  static auto* const workers = new UcxWorkers;
  ucx_workers = workers;
  redirect_mpi_import("ucp_worker_progress", poll_ucx_worker);
  redirect_mpi_import("ucp_worker_destroy", destroy_ucx_worker);
  // MPICH's own PMI-1 and PMI-2 read the launcher's answer from a socket. It may also be built with
  // Slurm's library or with PMIx.
  poll_ucx_during<ssize_t, int, void*, std::size_t>("read");
  poll_ucx_during<int>("PMI2_KVS_Fence");
  poll_ucx_during<int, const void*, std::size_t, const void*, std::size_t>("PMIx_Fence");
}

}  // namespace

void prevent_hang_in_finalize() {
  static std::atomic<bool> is_done = false;
  if (!is_done.exchange(true) && is_mpich_with_ucx("4.")) call_in_finalize(poll_ucx_during_barrier);
}

}  // namespace rivno::detail
