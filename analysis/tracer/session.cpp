// A trace's start in MPI_Init, and its end in MPI_Finalize, where rank 0 collects and writes it.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "trace_file.hpp"
#include "variables.hpp"
#include "wrap.hpp"

namespace tracer {
namespace {

/// Sleeps, since MPI's own waits spin, and would slow the ranks that still work.
template <class Test>
void sleep_until(const Test& test) {
  int done = 0;
  for (int pause_us = 10; test(&done) == MPI_SUCCESS && done == 0;) {
    usleep(pause_us);
    pause_us = std::min(2 * pause_us, 500);
  }
}

void sleep_on(MPI_Request request) {
  sleep_until([&](int* done) { return RIVNO_REAL(Test)(&request, done, MPI_STATUS_IGNORE); });
}

struct Session {
  explicit Session(std::string output) : path(std::move(output)) {
    MPI_Request request{};
    RIVNO_REAL(Comm_idup)(MPI_COMM_WORLD, &comm, &request);
    sleep_on(request);
    RIVNO_REAL(Comm_rank)(comm, &rank);
    RIVNO_REAL(Comm_size)(comm, &ranks);
  }

  /// Rank 0's answer, on every rank.
  [[nodiscard]] bool broadcast(int answer) const {
    MPI_Request request{};
    RIVNO_REAL(Ibcast)(&answer, 1, MPI_INT, 0, comm, &request);
    sleep_on(request);
    return answer != 0;
  }

  void send(const std::string& record) const {
    MPI_Request request{};
    RIVNO_REAL(Isend)(record.data(), record.size(), MPI_CHAR, 0, 0, comm, &request);
    sleep_on(request);
  }

  [[nodiscard]] std::string receive(int from) const {
    MPI_Status status;
    sleep_until([&](int* done) { return RIVNO_REAL(Iprobe)(from, 0, comm, done, &status); });
    int size = 0;
    RIVNO_REAL(Get_count)(&status, MPI_CHAR, &size);
    std::string record(size, ' ');
    RIVNO_REAL(Recv)(record.data(), size, MPI_CHAR, from, 0, comm, MPI_STATUS_IGNORE);
    return record;
  }

  [[nodiscard]] bool write(const std::string& own_record) const {
    TraceFile file(path);
    file.add(own_record);
    for (int from = 1; from < ranks; ++from) file.add(receive(from));
    file.commit();
    return !file.report_failure();
  }

  void finish() {
    const std::string record = record_of(recorder.exchange(nullptr)->close());
    if (rank != 0) send(record);
    // No rank leaves before the file is there: a launcher may kill the job at the first exit.
    static_cast<void>(broadcast(rank == 0 && write(record)));
    RIVNO_REAL(Comm_free)(&comm);
  }

  std::string path;
  MPI_Comm comm{};
  int rank = 0;
  int ranks = 0;
};

/// Handles are pointers in Open MPI and integers in MPICH, so even passing calls on would crash.
void refuse_other_mpi() {
#ifdef OPEN_MPI
  constexpr bool built_for_open_mpi = true;
#else
  constexpr bool built_for_open_mpi = false;
#endif
  if ((find_variable("ompi_mpi_comm_world") != nullptr) == built_for_open_mpi) return;
  std::fprintf(stderr,
               "rivno: %s uses Open MPI and %s does not; build Rivno with the program's MPI\n",
               built_for_open_mpi ? "the tracer" : "the program",
               built_for_open_mpi ? "the program" : "the tracer");
  std::exit(2);
}

void begin_trace(const std::string& path) {
  auto* const session = new Session(path);
  // Check now that the trace can be written, and not after hours of work.
  if (session->broadcast(session->rank == 0 && TraceFile(path).report_failure())) {
    RIVNO_REAL(Comm_free)(&session->comm);
    RIVNO_REAL(Finalize)();
    std::exit(2);
  }
  recorder = new Recorder;
  // MPI_Finalize begins by deleting these attributes, the oldest last. So the trace also has what
  // libraries send from their own.
  const auto finish = [](MPI_Comm, int, void* own, void*) {
    const std::unique_ptr<Session> ending(static_cast<Session*>(own));
    ending->finish();
    return MPI_SUCCESS;
  };
  int key = 0;
  RIVNO_REAL(Comm_create_keyval)(never_copy, finish, &key, nullptr);
  RIVNO_REAL(Comm_set_attr)(MPI_COMM_SELF, key, session);
  RIVNO_REAL(Comm_free_keyval)(&key);
}

template <class Init>
int init_traced(const Init& init) {
  const ReentryGuard guard;
  if (!guard.is_outer() || RIVNO_REAL(Comm_idup) == nullptr) return init();
  refuse_other_mpi();
  const char* const output = std::getenv(output_variable);
  if (output == nullptr) return init();
  const std::string path = output;
  // An MPI program that this one starts must not write over its trace.
  unsetenv(output_variable);
  const int outcome = init();
  if (outcome == MPI_SUCCESS) begin_trace(path);
  return outcome;
}

}  // namespace
}  // namespace tracer

extern "C" int MPI_Init(int* argc, char*** argv) {
  return tracer::init_traced([=] { return RIVNO_REAL(Init)(argc, argv); });
}
RIVNO_ALIAS(Init)

extern "C" int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return tracer::init_traced(
      [=] { return RIVNO_REAL(Init_thread)(argc, argv, required, provided); });
}
RIVNO_ALIAS(Init_thread)
