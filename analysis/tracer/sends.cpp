// The point-to-point calls, and the life of persistent requests. Only senders count.
#include "wrap.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)

#define RIVNO_MESSAGE(name, parameters, arguments, persistent)        \
  RIVNO_WRAP(name, parameters, arguments, point_to_point, persistent, \
             call.message(to, tracer::bytes_of(count, type)))

#define RIVNO_REQUEST_SEND(name, Count, persistent)                                   \
  RIVNO_MESSAGE(name,                                                                 \
                (const void* buffer, Count count, MPI_Datatype type, int to, int tag, \
                 MPI_Comm comm, MPI_Request* request),                                \
                (buffer, count, type, to, tag, comm, request), persistent)

/// One send mode: blocking, non-blocking and persistent.
#define RIVNO_MODE(name, nonblocking, suffix, Count)                                        \
  RIVNO_MESSAGE(                                                                            \
      name##suffix,                                                                         \
      (const void* buffer, Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm), \
      (buffer, count, type, to, tag, comm), nullptr)                                        \
  RIVNO_REQUEST_SEND(nonblocking##suffix, Count, nullptr)                                   \
  RIVNO_REQUEST_SEND(name##_init##suffix, Count, request)

/// `End` is a status, or for the non-blocking forms a request.
#define RIVNO_EXCHANGES(name, suffix, Count, End)                                              \
  RIVNO_MESSAGE(                                                                               \
      name##suffix,                                                                            \
      (const void* buffer, Count count, MPI_Datatype type, int to, int tag, void* in,          \
       Count in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, End* end),   \
      (buffer, count, type, to, tag, in, in_count, in_type, from, in_tag, comm, end), nullptr) \
  RIVNO_MESSAGE(name##_replace##suffix,                                                        \
                (void* buffer, Count count, MPI_Datatype type, int to, int tag, int from,      \
                 int in_tag, MPI_Comm comm, End* end),                                         \
                (buffer, count, type, to, tag, from, in_tag, comm, end), nullptr)

#define RIVNO_SENDS(suffix, Count, Offset)             \
  RIVNO_MODE(Send, Isend, suffix, Count)               \
  RIVNO_MODE(Bsend, Ibsend, suffix, Count)             \
  RIVNO_MODE(Rsend, Irsend, suffix, Count)             \
  RIVNO_MODE(Ssend, Issend, suffix, Count)             \
  RIVNO_EXCHANGES(Sendrecv, suffix, Count, MPI_Status) \
  RIVNO_IF_MPI_4(RIVNO_EXCHANGES(Isendrecv, suffix, Count, MPI_Request))

RIVNO_BOTH_SIZES(RIVNO_SENDS)

RIVNO_IF_NEW_REQUESTS(RIVNO_WRAP(Psend_init,
                                 (const void* buffer, int parts, MPI_Count count, MPI_Datatype type,
                                  int to, int tag, MPI_Comm comm, MPI_Info info,
                                  MPI_Request* request),
                                 (buffer, parts, count, type, to, tag, comm, info, request),
                                 point_to_point, request,
                                 call.message(to, tracer::bytes_of(parts* count, type))))

extern "C" int MPI_Start(MPI_Request* request) {
  const tracer::ReentryGuard guard;
  MPI_Request before = request != nullptr ? *request : MPI_Request{};
  const int outcome = RIVNO_REAL(Start)(request);
  if (tracer::Recorder* const owner = guard.recorder_for(outcome))
    owner->start(1, &before, request);
  return outcome;
}
RIVNO_ALIAS(Start)

extern "C" int MPI_Startall(int count, MPI_Request* requests) {
  const tracer::ReentryGuard guard;
  std::vector<MPI_Request> before;
  if (requests != nullptr && count > 0) before.assign(requests, requests + count);
  const int outcome = RIVNO_REAL(Startall)(count, requests);
  if (tracer::Recorder* const owner = guard.recorder_for(outcome)) {
    owner->start(count, before.data(), requests);
  }
  return outcome;
}
RIVNO_ALIAS(Startall)

extern "C" int MPI_Request_free(MPI_Request* request) {
  const tracer::ReentryGuard guard;
  // First, since another thread may get the handle as soon as it is free.
  tracer::Recorder* const owner = guard.recorder_for(MPI_SUCCESS);
  if (owner != nullptr && request != nullptr) owner->remove_persistent(*request);
  return RIVNO_REAL(Request_free)(request);
}
RIVNO_ALIAS(Request_free)

// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
