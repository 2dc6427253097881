// Stands between the program and MPI's blocking calls, to note what each waits for.
//
// Every definition is weak, so that the program's own wrapper replaces it, and passes the call on
// to the next one of the same name, which may be a profiler's. Each function is wrapped under its
// PMPI_ name too, which is the one that most of Fortran's bindings call.
#include "wrappers.hpp"

#include <mpi.h>

#include <vector>

#include "base/loaded_objects.hpp"
#include "communicator.hpp"
#include "finalize_hang.hpp"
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

/// `note` says what the call waits for. Where the call polls, `polled` is made in its place. A
/// profiler must see the call as the program made it.
#define RIVNO_WAITS(name, parameters, arguments, note, polled)         \
  RIVNO_WRAP(name, parameters, {                                       \
    static const bool has_profiler = is_profiled("PMPI_" #name, next); \
    const ProgramCall call(call_name);                                 \
    note;                                                              \
    return call.polls() && !has_profiler ? polled : next arguments;    \
  })

#define RIVNO_WAITS_FOR_PEER(name, parameters, arguments, polled) \
  RIVNO_WAITS(name, parameters, arguments, call.wait_for_peer(comm, peer), polled)

#define RIVNO_POLL(name, ...) call.poll([&](int* done) { return PMPI_##name(__VA_ARGS__); })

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

namespace {

bool is_profiled(const char* pmpi_name, auto* next) {
  return reinterpret_cast<void*>(next) != next_definition(pmpi_name);
}

int complete(const ProgramCall& call, MPI_Request* request) {
  return call.polls() ? RIVNO_POLL(Test, request, done, MPI_STATUS_IGNORE)
                      : PMPI_Wait(request, MPI_STATUS_IGNORE);
}

/// Polling a request would not do, since MPICH then gives an error to another communicator's
/// handler.
void poll_for_message(const ProgramCall& call, int peer, int tag, MPI_Comm comm) {
  RIVNO_POLL(Iprobe, peer, tag, comm, done, MPI_STATUS_IGNORE);
}

/// `start` is MPI_Isend or the like, and `arguments` are all of its own but the request.
int start_and_complete(const ProgramCall& call, auto* start, auto... arguments) {
  MPI_Request request = MPI_REQUEST_NULL;
  const int code = start(arguments..., &request);
  return code != MPI_SUCCESS ? code : complete(call, &request);
}

}  // namespace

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
RIVNO_COLLECTIVE(Comm_split_type, among_all,
                 (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* made),
                 (comm, type, key, info, made))
RIVNO_COLLECTIVE(Comm_create, among_all, (MPI_Comm comm, MPI_Group group, MPI_Comm* made),
                 (comm, group, made))
RIVNO_COLLECTIVE(Cart_create, among_all,
                 (MPI_Comm comm, int n, const int* sides, const int* periodic, int reorder,
                  MPI_Comm* made),
                 (comm, n, sides, periodic, reorder, made))

RIVNO_WRAP(File_open, (MPI_Comm comm, const char* path, int mode, MPI_Info info, MPI_File* file), {
  const ProgramCall call(call_name);
  call.enter_collective(comm, rivno::detail::Collective::among_all);
  const int code = next(comm, path, mode, info, file);
  if (code == MPI_SUCCESS) rivno::detail::count_open_files(1);
  return code;
})

RIVNO_WRAP(File_close, (MPI_File * file), {
  const int code = next(file);
  if (code == MPI_SUCCESS) rivno::detail::count_open_files(-1);
  return code;
})

#define RIVNO_SENDS(name, start)                                                          \
  RIVNO_WAITS_FOR_PEER(name, (In in, int n, Type type, int peer, int tag, MPI_Comm comm), \
                       (in, n, type, peer, tag, comm),                                    \
                       start_and_complete(call, start, in, n, type, peer, tag, comm))
RIVNO_SENDS(Send, PMPI_Isend)
RIVNO_SENDS(Ssend, PMPI_Issend)

RIVNO_WAITS_FOR_PEER(
    Recv, (Out out, int n, Type type, int peer, int tag, MPI_Comm comm, MPI_Status* status),
    (out, n, type, peer, tag, comm, status),
    (poll_for_message(call, peer, tag, comm), next(out, n, type, peer, tag, comm, status)))
RIVNO_WAITS_FOR_PEER(Probe, (int peer, int tag, MPI_Comm comm, MPI_Status* status),
                     (peer, tag, comm, status), RIVNO_POLL(Iprobe, peer, tag, comm, done, status))
RIVNO_WAITS_FOR_PEER(Mprobe,
                     (int peer, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status),
                     (peer, tag, comm, message, status),
                     RIVNO_POLL(Improbe, peer, tag, comm, done, message, status))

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

RIVNO_WAITS(Waitany, (int n, MPI_Request* requests, int* at, MPI_Status* status),
            (n, requests, at, status),
            (call.wait_for_unknown_ranks(), forget_requests(n, requests)),
            RIVNO_POLL(Testany, n, requests, at, done, status))
RIVNO_WAITS(Waitsome, (int n, MPI_Request* requests, int* m, int* at, MPI_Status* statuses),
            (n, requests, m, at, statuses),
            (call.wait_for_unknown_ranks(), forget_requests(n, requests)),
            call.poll([&](int* done) {
              const int code = PMPI_Testsome(n, requests, m, at, statuses);
              *done = code == MPI_SUCCESS ? *m : 0;
              return code;
            }))

RIVNO_WAITS(
    Wait, (MPI_Request * request, MPI_Status* status), (request, status),
    {
      if (request != nullptr && !call.wait_for_request(*request)) call.wait_for_unknown_ranks();
      forget_requests(1, request);
    },
    RIVNO_POLL(Test, request, done, status))

// A call with several peers is made in steps, to show which of them it still waits for. A profiler
// must see it whole, and the steps are then taken when the profiler calls the PMPI_ name.
namespace {

int wait_for_each(decltype(&MPI_Waitall) next, int n, MPI_Request* requests, MPI_Status* statuses) {
  const ProgramCall call("MPI_Waitall");
  // MPICH does not advance a file's requests while it is only asked for a status.
  for (int i = 0; i < n && !rivno::detail::has_open_files(); ++i) {
    if (call.wait_for_request(requests[i]))
      RIVNO_POLL(Request_get_status, requests[i], done, MPI_STATUS_IGNORE);
  }
  call.wait_for_unknown_ranks();
  forget_requests(n, requests);
  return call.polls() ? RIVNO_POLL(Testall, n, requests, done, statuses)
                      : next(n, requests, statuses);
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
  if (!call.is_watched()) return next(in, n, t, to, tag, out, m, u, from, from_tag, comm, status);
  MPI_Request send = MPI_REQUEST_NULL;
  if (const int error = PMPI_Isend(in, n, t, to, tag, comm, &send)) return error;
  call.wait_for_peer(comm, from);
  if (call.polls()) poll_for_message(call, from, from_tag, comm);
  const int receive_error = PMPI_Recv(out, m, u, from, from_tag, comm, status);
  call.wait_for_peer(comm, to);
  const int send_error = complete(call, &send);
  return receive_error != MPI_SUCCESS ? receive_error : send_error;
})

RIVNO_WRAP(Win_fence, (int assertion, MPI_Win window), {
  const ProgramCall call(call_name);
  call.wait_for_unknown_ranks();
  return next(assertion, window);
})

// These serve a rank that makes no Runtime. MPI_Finalize must stay unwrapped, since it is what
// makes the linker keep a profiler's library.
#define RIVNO_STARTS_MPI(name, parameters, arguments)                   \
  RIVNO_WRAP(name, parameters, {                                        \
    const rivno::detail::StartingMpi starting;                          \
    const int code = next arguments;                                    \
    if (code == MPI_SUCCESS) rivno::detail::prevent_hang_in_finalize(); \
    return code;                                                        \
  })
RIVNO_STARTS_MPI(Init, (int* argc, char*** argv), (argc, argv))
RIVNO_STARTS_MPI(Init_thread, (int* argc, char*** argv, int wanted, int* given),
                 (argc, argv, wanted, given))

RIVNO_WRAP(Request_free, (MPI_Request * request), {
  note_unawaited_sends();
  forget_requests(1, request);
  return next(request);
})

RIVNO_WRAP(Abort, (MPI_Comm comm, int status), {
  rivno::detail::exit_if_forked_child(call_name, status);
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
