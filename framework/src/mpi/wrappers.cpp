// Stands between the program and MPI's blocking calls, to note what each waits for.
//
// Every definition is weak, so that the program's own wrapper replaces it, and passes the call on
// to the next one of the same name, which may be a profiler's. Each function is wrapped under its
// PMPI_ name too, which is the one that most of Fortran's bindings call.
#include "wrappers.hpp"

#include <mpi.h>

#include <vector>

#include "base/loaded_objects.hpp"
#include "monitor_link.hpp"
#include "program_calls.hpp"

void rivno::detail::link_wrappers() {}

#ifdef RIVNO_MPI_IS_SHARED

using rivno::detail::forget_requests;
using rivno::detail::next_definition;
using rivno::detail::note_unawaited_sends;
using rivno::detail::ProgramCall;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists and statements.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names.

#define RIVNO_WRAP_AS(symbol, name, parameters, ...)                                        \
  extern "C" [[gnu::weak]] int symbol parameters {                                          \
    static const auto next = reinterpret_cast<decltype(&symbol)>(next_definition(#symbol)); \
    [[maybe_unused]] constexpr const char* call_name = "MPI_" #name;                        \
    __VA_ARGS__                                                                             \
  }

/// The body has `next` and `call_name`.
#define RIVNO_WRAP(name, parameters, ...)                  \
  RIVNO_WRAP_AS(MPI_##name, name, parameters, __VA_ARGS__) \
  RIVNO_WRAP_AS(PMPI_##name, name, parameters, __VA_ARGS__)

#define RIVNO_COLLECTIVE(name, kind, parameters, arguments)       \
  RIVNO_WRAP(name, parameters, {                                  \
    const ProgramCall call(call_name);                            \
    call.enter_collective(comm, rivno::detail::Collective::kind); \
    return next arguments;                                        \
  })

#define RIVNO_WAITS_FOR_PEER(name, parameters, arguments) \
  RIVNO_WRAP(name, parameters, {                          \
    const ProgramCall call(call_name);                    \
    call.wait_for_peer(comm, peer);                       \
    return next arguments;                                \
  })

#define RIVNO_STARTS_REQUEST(name, Buffer)                                             \
  RIVNO_WRAP(name,                                                                     \
             (Buffer data, int n, MPI_Datatype type, int peer, int tag, MPI_Comm comm, \
              MPI_Request* request),                                                   \
             {                                                                         \
               const ProgramCall call(call_name);                                      \
               const int outcome = next(data, n, type, peer, tag, comm, request);      \
               if (outcome == MPI_SUCCESS) call.note_request(*request, comm, peer);    \
               return outcome;                                                         \
             })

#define RIVNO_ENDS_REQUESTS(name, count, parameters, arguments) \
  RIVNO_WRAP(name, parameters, {                                \
    forget_requests(count, requests);                           \
    return next arguments;                                      \
  })

using In = const void*;
using Out = void*;
using Type = MPI_Datatype;

RIVNO_COLLECTIVE(Barrier, among_all, (MPI_Comm comm), (comm))

#define RIVNO_REDUCTION(name, kind, Count)                                                     \
  RIVNO_COLLECTIVE(name, kind, (In in, Out out, Count n, Type type, MPI_Op op, MPI_Comm comm), \
                   (in, out, n, type, op, comm))

// Ranks may mix the usual forms with those for large counts, so both must be counted.
#define RIVNO_COLLECTIVES(c, Count, Counts, Places)                                               \
  RIVNO_COLLECTIVE(Bcast##c, from_root, (Out data, Count n, Type type, int root, MPI_Comm comm),  \
                   (data, n, type, root, comm))                                                   \
  RIVNO_COLLECTIVE(Reduce##c, to_root,                                                            \
                   (In in, Out out, Count n, Type type, MPI_Op op, int root, MPI_Comm comm),      \
                   (in, out, n, type, op, root, comm))                                            \
  RIVNO_REDUCTION(Allreduce##c, among_all, Count)                                                 \
  RIVNO_REDUCTION(Scan##c, scan, Count)                                                           \
  RIVNO_REDUCTION(Exscan##c, scan, Count)                                                         \
  RIVNO_REDUCTION(Reduce_scatter_block##c, among_all, Count)                                      \
  RIVNO_REDUCTION(Reduce_scatter##c, among_all, Counts)                                           \
  RIVNO_COLLECTIVE(Gather##c, to_root,                                                            \
                   (In in, Count n, Type t, Out out, Count m, Type u, int root, MPI_Comm comm),   \
                   (in, n, t, out, m, u, root, comm))                                             \
  RIVNO_COLLECTIVE(Scatter##c, from_root,                                                         \
                   (In in, Count n, Type t, Out out, Count m, Type u, int root, MPI_Comm comm),   \
                   (in, n, t, out, m, u, root, comm))                                             \
  RIVNO_COLLECTIVE(Allgather##c, among_all,                                                       \
                   (In in, Count n, Type t, Out out, Count m, Type u, MPI_Comm comm),             \
                   (in, n, t, out, m, u, comm))                                                   \
  RIVNO_COLLECTIVE(Alltoall##c, among_all,                                                        \
                   (In in, Count n, Type t, Out out, Count m, Type u, MPI_Comm comm),             \
                   (in, n, t, out, m, u, comm))                                                   \
  RIVNO_COLLECTIVE(                                                                               \
      Gatherv##c, to_root,                                                                        \
      (In in, Count n, Type t, Out out, Counts m, Places to, Type u, int root, MPI_Comm comm),    \
      (in, n, t, out, m, to, u, root, comm))                                                      \
  RIVNO_COLLECTIVE(                                                                               \
      Scatterv##c, from_root,                                                                     \
      (In in, Counts n, Places at, Type t, Out out, Count m, Type u, int root, MPI_Comm comm),    \
      (in, n, at, t, out, m, u, root, comm))                                                      \
  RIVNO_COLLECTIVE(Allgatherv##c, among_all,                                                      \
                   (In in, Count n, Type t, Out out, Counts m, Places to, Type u, MPI_Comm comm), \
                   (in, n, t, out, m, to, u, comm))                                               \
  RIVNO_COLLECTIVE(                                                                               \
      Alltoallv##c, among_all,                                                                    \
      (In in, Counts n, Places at, Type t, Out out, Counts m, Places to, Type u, MPI_Comm comm),  \
      (in, n, at, t, out, m, to, u, comm))                                                        \
  RIVNO_COLLECTIVE(Alltoallw##c, among_all,                                                       \
                   (In in, Counts n, Places at, const Type* t, Out out, Counts m, Places to,      \
                    const Type* u, MPI_Comm comm),                                                \
                   (in, n, at, t, out, m, to, u, comm))
RIVNO_COLLECTIVES(, int, const int*, const int*)
#if MPI_VERSION >= 4
RIVNO_COLLECTIVES(_c, MPI_Count, const MPI_Count*, const MPI_Aint*)
#endif

RIVNO_COLLECTIVE(Comm_dup, among_all, (MPI_Comm comm, MPI_Comm* made), (comm, made))
RIVNO_COLLECTIVE(Comm_split, among_all, (MPI_Comm comm, int colour, int key, MPI_Comm* made),
                 (comm, colour, key, made))
RIVNO_COLLECTIVE(File_open, among_all,
                 (MPI_Comm comm, const char* path, int mode, MPI_Info info, MPI_File* file),
                 (comm, path, mode, info, file))

RIVNO_WAITS_FOR_PEER(Send, (In in, int n, Type type, int peer, int tag, MPI_Comm comm),
                     (in, n, type, peer, tag, comm))
RIVNO_WAITS_FOR_PEER(Ssend, (In in, int n, Type type, int peer, int tag, MPI_Comm comm),
                     (in, n, type, peer, tag, comm))
RIVNO_WAITS_FOR_PEER(Recv,
                     (Out out, int n, Type type, int peer, int tag, MPI_Comm comm,
                      MPI_Status* status),
                     (out, n, type, peer, tag, comm, status))
RIVNO_WAITS_FOR_PEER(Probe, (int peer, int tag, MPI_Comm comm, MPI_Status* status),
                     (peer, tag, comm, status))

RIVNO_STARTS_REQUEST(Isend, In)
RIVNO_STARTS_REQUEST(Issend, In)
RIVNO_STARTS_REQUEST(Irecv, Out)

RIVNO_ENDS_REQUESTS(Test, 1, (MPI_Request * requests, int* done, MPI_Status* status),
                    (requests, done, status))
RIVNO_ENDS_REQUESTS(Testall, n, (int n, MPI_Request* requests, int* done, MPI_Status* statuses),
                    (n, requests, done, statuses))
RIVNO_ENDS_REQUESTS(Testany, n,
                    (int n, MPI_Request* requests, int* at, int* done, MPI_Status* status),
                    (n, requests, at, done, status))
RIVNO_ENDS_REQUESTS(Testsome, n,
                    (int n, MPI_Request* requests, int* m, int* at, MPI_Status* statuses),
                    (n, requests, m, at, statuses))
RIVNO_ENDS_REQUESTS(Waitany, n, (int n, MPI_Request* requests, int* at, MPI_Status* status),
                    (n, requests, at, status))
RIVNO_ENDS_REQUESTS(Waitsome, n,
                    (int n, MPI_Request* requests, int* m, int* at, MPI_Status* statuses),
                    (n, requests, m, at, statuses))

RIVNO_WRAP(Wait, (MPI_Request * request, MPI_Status* status), {
  const ProgramCall call(call_name);
  if (request != nullptr) call.wait_for_request(*request);
  forget_requests(1, request);
  return next(request, status);
})

// A call with several peers is made in steps, to show which of them it still waits for. A profiler
// must see it whole, and the steps are then taken when the profiler calls the PMPI_ name.
namespace {

bool is_profiled(const char* pmpi_name, auto* next) {
  return reinterpret_cast<void*>(next) != next_definition(pmpi_name);
}

int wait_for_each(decltype(&MPI_Waitall) next, int n, MPI_Request* requests, MPI_Status* statuses) {
  const ProgramCall call("MPI_Waitall");
  for (int i = 0; i < n; ++i) {
    for (int done = call.wait_for_request(requests[i]) ? 0 : 1; done == 0;) {
      if (PMPI_Request_get_status(requests[i], &done, MPI_STATUS_IGNORE) != MPI_SUCCESS) break;
    }
  }
  call.wait_for(rivno::detail::awaits_unknown);
  forget_requests(n, requests);
  return next(n, requests, statuses);
}

}  // namespace

RIVNO_WRAP(Waitall, (int n, MPI_Request* requests, MPI_Status* statuses), {
  static const bool has_profiler = is_profiled("PMPI_Waitall", next);
  if (n <= 0 || requests == nullptr) return next(n, requests, statuses);
  if (!has_profiler) return wait_for_each(next, n, requests, statuses);
  // The profiler may have its own way to MPI's function.
  const std::vector<MPI_Request> handles(requests, requests + n);
  const int outcome = next(n, requests, statuses);
  forget_requests(n, handles.data());
  return outcome;
})

#define RIVNO_SENDRECV_PARAMETERS                                                         \
  (In in, int n, Type t, int to, int tag, Out out, int m, Type u, int from, int from_tag, \
   MPI_Comm comm, MPI_Status* status)

RIVNO_WRAP(Sendrecv, RIVNO_SENDRECV_PARAMETERS, {
  static const bool has_profiler = is_profiled("PMPI_Sendrecv", next);
  const ProgramCall call(has_profiler ? nullptr : call_name);
  if (!call.is_watched() || from == MPI_PROC_NULL) {
    call.wait_for_peer(comm, to);
    return next(in, n, t, to, tag, out, m, u, from, from_tag, comm, status);
  }
  MPI_Request receive = MPI_REQUEST_NULL;
  MPI_Request send = MPI_REQUEST_NULL;
  if (const int error = PMPI_Irecv(out, m, u, from, from_tag, comm, &receive)) return error;
  if (const int error = PMPI_Isend(in, n, t, to, tag, comm, &send)) {
    PMPI_Cancel(&receive);
    PMPI_Wait(&receive, MPI_STATUS_IGNORE);
    return error;
  }
  call.wait_for_peer(comm, from);
  const int receive_error = PMPI_Wait(&receive, status);
  call.wait_for_peer(comm, to);
  const int send_error = PMPI_Wait(&send, MPI_STATUS_IGNORE);
  return receive_error != MPI_SUCCESS ? receive_error : send_error;
})

RIVNO_WRAP(Request_free, (MPI_Request * request), {
  note_unawaited_sends();
  forget_requests(1, request);
  return next(request);
})

RIVNO_WRAP(Abort, (MPI_Comm comm, int status), {
  rivno::detail::abort_through_monitor(rivno::detail::rank_note::calls_abort, status);
  return next(comm, status);
})

RIVNO_WRAP(Buffer_attach, (Out buffer, int bytes), {
  note_unawaited_sends();
  return next(buffer, bytes);
})
#if MPI_VERSION >= 4
RIVNO_WRAP(Buffer_attach_c, (Out buffer, MPI_Count bytes), {
  note_unawaited_sends();
  return next(buffer, bytes);
})
#endif

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
// NOLINTEND(bugprone-macro-parentheses)

#endif
