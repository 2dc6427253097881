// An MPI program for the tracer's tests, which know what each of its scenarios sends.
// Usage: traced SCENARIO...
#include <mpi.h>

#include <array>
#include <cstdio>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace scenarios {
namespace {

int rank = 0;
std::array<int, 8192> out_buffer;
std::array<int, 8192> in_buffer;
int* const out = out_buffer.data();
int* const in = in_buffer.data();

void wait_for(MPI_Request& request) { MPI_Wait(&request, MPI_STATUS_IGNORE); }

void run_and_free(MPI_Request& request, int times) {
  for (int i = 0; i < times; ++i) {
    MPI_Start(&request);
    wait_for(request);
  }
  MPI_Request_free(&request);
}

void pass(MPI_Comm comm, int to, int from, int count, MPI_Datatype type = MPI_INT) {
  MPI_Sendrecv(out, count, type, to, 0, in, count, type, from, 0, comm, MPI_STATUS_IGNORE);
}

// NOLINTBEGIN(bugprone-macro-parentheses)

// A call four times: blocking, non-blocking, and twice persistent where this MPI can. Those are two
// requests, since MPICH 4.0 cannot start a scatter again.
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define PERSISTENT(name, suffix, ...)                              \
  MPI_##name##_init##suffix(__VA_ARGS__, MPI_INFO_NULL, &request); \
  run_and_free(request, 1)
#else
#define PERSISTENT(name, suffix, ...) MPI_##name(__VA_ARGS__)
#endif
#define FOUR_TIMES(name, nonblocking, suffix, ...)  \
  MPI_##name##suffix(__VA_ARGS__);                  \
  MPI_##nonblocking##suffix(__VA_ARGS__, &request); \
  wait_for(request);                                \
  PERSISTENT(name, suffix, __VA_ARGS__);            \
  PERSISTENT(name, suffix, __VA_ARGS__)

// Eight times: the same again with large counts, where this MPI has them.
#if MPI_VERSION >= 4
#define LARGE(name, nonblocking, ...) FOUR_TIMES(name, nonblocking, _c, __VA_ARGS__)
#else
#define LARGE(name, nonblocking, ...) FOUR_TIMES(name, nonblocking, , __VA_ARGS__)
#endif
#define EIGHT_TIMES(name, nonblocking, ...)       \
  {                                               \
    MPI_Request request{};                        \
    FOUR_TIMES(name, nonblocking, , __VA_ARGS__); \
    LARGE(name, nonblocking, __VA_ARGS__);        \
  }

// NOLINTEND(bugprone-macro-parentheses)

/// Three numbers, as whichever type of count or offset a call wants.
struct Three {
  Three(int a, int b, int c) : ints{a, b, c}, longs{a, b, c}, long_longs{a, b, c} {}
  operator const int*() const { return ints.data(); }
  operator const long*() const { return longs.data(); }
  operator const long long*() const { return long_longs.data(); }

  std::array<int, 3> ints;
  std::array<long, 3> longs;
  std::array<long long, 3> long_longs;
};

const Three places(0, 2000, 4000);

/// Each rank to the next, 12 messages of 1, 2, 4, ... 2048 bytes, and then some of other sizes.
void sends() {
  MPI_Comm world = MPI_COMM_WORLD;
  const int to = (rank + 1) % 3;
  const int from = (rank + 2) % 3;
  std::vector<char> attached(1 << 16);
  MPI_Buffer_attach(attached.data(), static_cast<int>(attached.size()));
  std::array<MPI_Request, 20> requests{};
  MPI_Request* next = requests.data();
  for (int tag = 0; tag < 12; ++tag) {
    MPI_Irecv(in + 512 * tag, 2048, MPI_BYTE, from, tag, world, next++);
  }
  MPI_Barrier(world);
  int tag = 0;
  for (const auto send : {MPI_Send, MPI_Bsend, MPI_Rsend, MPI_Ssend}) {
    send(out, 1 << tag, MPI_BYTE, to, tag, world);
    ++tag;
  }
  for (const auto send : {MPI_Isend, MPI_Ibsend, MPI_Irsend, MPI_Issend, MPI_Send_init,
                          MPI_Bsend_init, MPI_Rsend_init, MPI_Ssend_init}) {
    send(out, 1 << tag, MPI_BYTE, to, tag, world, next++);
    ++tag;
  }
  MPI_Startall(4, next - 4);
  MPI_Waitall(20, requests.data(), MPI_STATUSES_IGNORE);
  // The last is never freed.
  for (int i = 16; i < 19; ++i) MPI_Request_free(&requests[i]);
  void* buffer = nullptr;
  MPI_Buffer_detach(static_cast<void*>(&buffer), &tag);

  pass(world, from, to, 25);
  pass(world, from, to, 0);
  MPI_Sendrecv_replace(in, 5, MPI_INT, from, 0, to, 0, world, MPI_STATUS_IGNORE);
  pass(world, rank, rank, 7, MPI_BYTE);
  pass(world, MPI_PROC_NULL, MPI_PROC_NULL, 1000);
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  MPI_Send(out, 1000, MPI_INT, 99, 0, world);
}

#if MPI_VERSION >= 4
void new_sends() {
  MPI_Comm world = MPI_COMM_WORLD;
  const int other = 1 - rank;
  MPI_Request request{};
  MPI_Isendrecv(out, 1, MPI_INT, other, 0, in, 1, MPI_INT, other, 0, world, &request);
  wait_for(request);
  MPI_Isendrecv_replace_c(in, 10, MPI_INT, other, 0, other, 0, world, &request);
  wait_for(request);
  if (rank == 0) {
    MPI_Send_c(out, 100, MPI_INT, 1, 0, world);
    MPI_Psend_init(out, 4, 250, MPI_INT, 1, 0, world, MPI_INFO_NULL, &request);
  } else {
    MPI_Recv(in, 100, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE);
    MPI_Precv_init(in, 4, 250, MPI_INT, 0, 0, world, MPI_INFO_NULL, &request);
  }
  MPI_Start(&request);
  if (rank == 0) MPI_Pready_range(0, 3, request);
  wait_for(request);
  MPI_Request_free(&request);
}
#endif

/// MPI gives a freed handle to the next object of its kind.
void handles() {
  for (const int order : {1, -1}) {
    MPI_Comm comm{};
    MPI_Comm_split(MPI_COMM_WORLD, 0, order * rank, &comm);
    const int own = order == 1 ? rank : 2 - rank;
    MPI_Datatype gapped{};
    MPI_Type_vector(order == 1 ? 2 : 5, 1, 3, MPI_INT, &gapped);
    MPI_Type_commit(&gapped);
    pass(comm, own == 0 ? 1 : MPI_PROC_NULL, own == 1 ? 0 : MPI_PROC_NULL, 1, gapped);
    MPI_Bcast(in, 100, MPI_INT, 0, comm);

    MPI_Request request = MPI_REQUEST_NULL;
    if (own == 0) MPI_Send_init(out, 10, gapped, 2, 0, comm, &request);
    if (own == 2) MPI_Recv_init(in, 10, gapped, 0, 0, comm, &request);
    MPI_Type_free(&gapped);
    MPI_Comm_free(&comm);
    if (own != 1) run_and_free(request, 2);
  }
}

void rooted() {
  MPI_Comm world = MPI_COMM_WORLD;
  // What MPI ignores on a rank is left null there.
  const auto on = [](int root, MPI_Datatype type) {
    return rank == root ? type : MPI_DATATYPE_NULL;
  };
  const auto off = [](int root) { return rank == root ? MPI_DATATYPE_NULL : MPI_INT; };
  const auto or_in_place = [](int root, int* buffer) {
    return rank == root ? MPI_IN_PLACE : buffer;
  };
  const Three scattered(10, 20, 30);
  const Three gathered(0, 200, 300);
  EIGHT_TIMES(Bcast, Ibcast, in, 1, MPI_INT, 1, world)
  EIGHT_TIMES(Scatter, Iscatter, out, 2, on(1, MPI_INT), or_in_place(1, in), 2, off(1), 1, world)
  EIGHT_TIMES(Scatterv, Iscatterv, out, scattered, places, on(1, MPI_INT), in, scattered.ints[rank],
              MPI_INT, 1, world)
  EIGHT_TIMES(Gather, Igather, or_in_place(2, out), 100, off(2), in, 100, on(2, MPI_INT), 2, world)
  EIGHT_TIMES(Gatherv, Igatherv, out, gathered.ints[rank], MPI_INT, in, gathered, places,
              on(0, MPI_INT), 0, world)
  EIGHT_TIMES(Reduce, Ireduce, out, in, 1000, MPI_INT, MPI_SUM, 2, world)
}

void reductions() {
  MPI_Comm world = MPI_COMM_WORLD;
  const Three parts(100, 200, 300);
  EIGHT_TIMES(Allreduce, Iallreduce, MPI_IN_PLACE, in, 1, MPI_INT, MPI_MAX, world)
  EIGHT_TIMES(Scan, Iscan, out, in, 10, MPI_INT, MPI_SUM, world)
  EIGHT_TIMES(Exscan, Iexscan, out, in, 20, MPI_INT, MPI_SUM, world)
  EIGHT_TIMES(Reduce_scatter, Ireduce_scatter, out, in, parts, MPI_INT, MPI_SUM, world)
  EIGHT_TIMES(Reduce_scatter_block, Ireduce_scatter_block, out, in, 1000, MPI_INT, MPI_SUM, world)
}

void all_to_all(bool in_place) {
  MPI_Comm world = MPI_COMM_WORLD;
  const void* const own = in_place ? MPI_IN_PLACE : out;
  MPI_Datatype type = in_place ? MPI_DATATYPE_NULL : MPI_INT;
  const Three none(0, 0, 0);
  // Eight bytes go between ranks 0 and 1, but MPICH 4.0 cannot mix types in place.
  MPI_Datatype wide = in_place ? MPI_INT : MPI_DOUBLE;
  const Three few(in_place && rank == 1 ? 2 : 1, in_place && rank == 0 ? 2 : 1, 1);
  const Three tens(10, 20, 30);
  const Three sums(100 * rank, 100 * (rank + 1), 100 * (rank + 2));
  const std::array<MPI_Datatype, 3> types{rank == 1 ? wide : MPI_INT, rank == 0 ? wide : MPI_INT,
                                          MPI_INT};
  EIGHT_TIMES(Allgather, Iallgather, own, 1, type, in, 1, MPI_INT, world)
  EIGHT_TIMES(Allgatherv, Iallgatherv, own, tens.ints[rank], type, in, tens, places, MPI_INT, world)
  EIGHT_TIMES(Alltoall, Ialltoall, own, 2, type, in, 2, MPI_INT, world)
  EIGHT_TIMES(Alltoallv, Ialltoallv, own, in_place ? none : sums, places, type, in, sums, places,
              MPI_INT, world)
  EIGHT_TIMES(Alltoallw, Ialltoallw, own, in_place ? none : few, places, types.data(), in, few,
              places, types.data(), world)
}

void neighbours() {
  const int size = 3;
  const int periodic = 0;
  MPI_Comm line{};
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &line);
  const Three twos(2, 2, 0);
  const Three tens(10, 20, 0);
  const Three tens_in(20, 10, 0);
  const Three hundreds(100, 200, 0);
  const Three hundreds_in(200, 100, 0);
  const std::array<MPI_Datatype, 2> types{MPI_INT, MPI_INT};
  EIGHT_TIMES(Neighbor_allgather, Ineighbor_allgather, out, 1, MPI_INT, in, 1, MPI_INT, line)
  EIGHT_TIMES(Neighbor_allgatherv, Ineighbor_allgatherv, out, 2, MPI_INT, in, twos, places, MPI_INT,
              line)
  EIGHT_TIMES(Neighbor_alltoall, Ineighbor_alltoall, out, 4, MPI_INT, in, 4, MPI_INT, line)
  EIGHT_TIMES(Neighbor_alltoallv, Ineighbor_alltoallv, out, tens, places, MPI_INT, in, tens_in,
              places, MPI_INT, line)
  EIGHT_TIMES(Neighbor_alltoallw, Ineighbor_alltoallw, out, hundreds, places, types.data(), in,
              hundreds_in, places, types.data(), line)
  MPI_Comm_free(&line);

  const int from = (rank + 1) % 3;
  const int to = (rank + 2) % 3;
  const int weight = 1;
  MPI_Comm ring{};
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &from, &weight, 1, &to, &weight, MPI_INFO_NULL,
                                 0, &ring);
  MPI_Neighbor_allgather(out, 8 * 100, MPI_INT, in, 8 * 100, MPI_INT, ring);
  MPI_Comm_free(&ring);

  MPI_Comm star{};
  MPI_Graph_create(MPI_COMM_WORLD, 3, std::array{2, 3, 4}.data(), std::array{1, 2, 0, 0}.data(), 0,
                   &star);
  MPI_Neighbor_alltoall(out, 8 * 300, MPI_INT, in, 8 * 300, MPI_INT, star);
  MPI_Comm_free(&star);
}

/// Rank 2 is one group, and the other is ranks 3, 0 and 1, in that order.
void between_groups() {
  const bool alone = rank == 2;
  MPI_Comm group{};
  MPI_Comm_split(MPI_COMM_WORLD, alone ? 1 : 0, (rank + 1) % 4, &group);
  MPI_Comm both{};
  MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, alone ? 3 : 2, 0, &both);
  if (alone) MPI_Send(out, 1, MPI_INT, 2, 0, both);
  if (rank == 1) MPI_Recv(in, 1, MPI_INT, 0, 0, both, MPI_STATUS_IGNORE);
  const int root_is_0 = alone ? 1 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
  MPI_Bcast(in, 10, MPI_INT, root_is_0, both);
  MPI_Reduce(out, in, 20, MPI_INT, MPI_SUM, root_is_0, both);
  MPI_Allreduce(out, in, 100, MPI_INT, MPI_SUM, both);
  MPI_Reduce_scatter_block(out, in, alone ? 3000 : 1000, MPI_INT, MPI_SUM, both);
  MPI_Comm_free(&both);
  MPI_Comm_free(&group);
}

/// Two rounds of four threads, which share one communicator and also make and free their own.
void threads() {
  std::array<MPI_Comm, 5> comms{};
  for (MPI_Comm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  const auto work = [&](int tag) {
    for (int round = 0; round < 50; ++round) {
      MPI_Comm own{};
      MPI_Comm_dup(comms[tag], &own);
      int got = 0;
      MPI_Request request{};
      MPI_Send_init(out, 1, MPI_INT, 0, tag, own, &request);
      MPI_Start(&request);
      MPI_Recv(&got, 1, MPI_INT, 0, tag, own, MPI_STATUS_IGNORE);
      wait_for(request);
      MPI_Request_free(&request);
      MPI_Comm_free(&own);
      for (int i = 0; i < 99; ++i) {
        MPI_Sendrecv(out, 1, MPI_INT, 0, tag, &got, 1, MPI_INT, 0, tag, comms[4],
                     MPI_STATUS_IGNORE);
      }
    }
  };
  for (int shift = 0; shift < 2; ++shift) {
    std::array<std::jthread, 4> team;
    for (int tag = 0; tag < 4; ++tag) team[tag] = std::jthread(work, tag);
  }
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}

/// As a library does that tidies up when MPI ends.
void farewell() {
  const auto ending = [](MPI_Comm, int, void*, void*) {
    pass(MPI_COMM_WORLD, 1 - rank, 1 - rank, 3);
    return MPI_SUCCESS;
  };
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, ending, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
}

/// Long enough for the steps of time to double.
void pause() {
  pass(MPI_COMM_SELF, 0, 0, 10);
  std::this_thread::sleep_for(std::chrono::milliseconds(1200));
  pass(MPI_COMM_SELF, 0, 0, 1000);
}

/// As Fortran's bindings call it.
void profiled() {
  PMPI_Sendrecv(out, 2, MPI_INT, 0, 0, in, 2, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

}  // namespace
}  // namespace scenarios

int main(int argc, char** argv) {
  using namespace scenarios;
  const std::map<std::string, void (*)()> by_name{
#if MPI_VERSION >= 4
      {"new-sends", new_sends},
#endif
      {"sends", sends},
      {"handles", handles},
      {"rooted", rooted},
      {"reductions", reductions},
      {"all-to-all", [] { all_to_all(false); }},
      {"in-place", [] { all_to_all(true); }},
      {"neighbours", neighbours},
      {"between-groups", between_groups},
      {"threads", threads},
      {"farewell", farewell},
      {"pause", scenarios::pause},
      {"profiled", profiled}};
  const std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty()) {
    for (const auto& [name, scenario] : by_name) std::puts(name.c_str());
    return 0;
  }
  int level = 0;
  if (names.front() == "threads") {
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  } else {
    MPI_Init(&argc, &argv);
  }
  MPI_Comm_rank(MPI_COMM_WORLD, &scenarios::rank);
  for (const std::string& name : names) by_name.at(name)();
  MPI_Finalize();
}
