// Programs in which a rank ends while others are in MPI calls of their own, for check_endings.sh.
// Usage: own-calls CASE [plain] [FLAG...]. With the second word the program starts MPI itself.
#include <array>
#include <cstdio>
#include <map>
#include <rivno/rivno.hpp>
#include <thread>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): each MPI has its own names.
extern "C" int MPI_Ssend(const void* data, int count, MPI_Datatype type, int to, int tag,
                         MPI_Comm comm) {
  std::puts("the program saw MPI_Ssend");
  return PMPI_Ssend(data, count, type, to, tag, comm);
}

namespace {

// Rank 0 would abort a job well within this time.
void dawdle() { std::this_thread::sleep_for(std::chrono::seconds(2)); }

void send_to(int rank) { MPI_Send(nullptr, 0, MPI_INT, rank, 0, MPI_COMM_WORLD); }
void receive_from(int rank) {
  MPI_Recv(nullptr, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void wait_for_both() {
  std::array<MPI_Request, 2> requests{};
  MPI_Irecv(nullptr, 0, MPI_INT, 2, 0, MPI_COMM_WORLD, requests.data());
  MPI_Irecv(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[1]);
  std::array<MPI_Status, 2> statuses{};
  MPI_Waitall(2, requests.data(), statuses.data());
  if (statuses[0].MPI_SOURCE != 2 || statuses[1].MPI_SOURCE != 1) std::abort();
}

// In reverse order, so that its ranks are not those of MPI_COMM_WORLD.
MPI_Comm split(int rank, bool colour) {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, colour ? 1 : 0, -rank, &part);
  return part;
}

// In these, rank 0 waits for a rank that has ended.

void gather_on_part(int rank) {
  MPI_Comm part = split(rank, rank < 2);
  MPI_Barrier(part);
  MPI_Comm_free(&part);
  part = split(rank, true);
  std::array<int, 3> all{};
  if (rank != 1) MPI_Gather(&rank, 1, MPI_INT, all.data(), 1, MPI_INT, 2, part);
}

void send_on_part(int rank) {
  MPI_Comm part = split(rank, rank < 2);
  if (rank == 0) MPI_Ssend(nullptr, 0, MPI_INT, 0, 0, part);
}

void any_source(int rank) {
  if (rank == 2) send_to(0);
  if (rank == 0) receive_from(MPI_ANY_SOURCE), receive_from(MPI_ANY_SOURCE);
}

void halo(int rank) {
  if (rank == 2) send_to(0);
  if (rank == 0) wait_for_both();
}

void ring(int rank) {
  int from_right = 0;
  if (rank == 1) return;
  MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 2) % 3, 0, &from_right, 1, MPI_INT, (rank + 1) % 3, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
}

// The reduction returns at once on rank 1.
void barrier_before_reduction(int rank) {
  int sum = 0;
  if (rank != 1) MPI_Barrier(MPI_COMM_WORLD);
  MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
}

// Of 34 ranks, only this one is too far from rank 0 to tell it unasked.
void far_rank(int rank) {
  if (rank == 0) receive_from(17);
}

// In these, no call shows that it waits for rank 1.

void unknown_call(int rank) {
  if (rank != 0) return;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void any_request(int rank) {
  if (rank != 0) return;
  std::array<MPI_Request, 2> requests{};
  MPI_Irecv(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, requests.data());
  MPI_Recv_init(nullptr, 0, MPI_INT, 2, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Start(&requests[1]);
  int first = 0;
  MPI_Waitany(2, requests.data(), &first, MPI_STATUS_IGNORE);
}

void master_and_worker(int rank) {
  if (rank == 0) receive_from(MPI_ANY_SOURCE);
  if (rank == 2) receive_from(0);
}

// In these, rank 1 has ended, and rank 0 is only slow.

void slow_reduction(int rank) {
  MPI_Op slow = MPI_OP_NULL;
  MPI_Op_create([](void*, void*, int*, MPI_Datatype*) { dawdle(); }, 1, &slow);
  int result = 0;
  MPI_Reduce(&rank, &result, 1, MPI_INT, slow, 0, MPI_COMM_WORLD);
  MPI_Op_free(&slow);
}

void slow_part(int rank) {
  MPI_Comm part = split(rank, rank == 1);
  const double end = MPI_Wtime() + 2;
  for (int goes_on = rank == 1 ? 0 : 1; goes_on != 0;) {
    goes_on = MPI_Wtime() < end ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_MIN, part);
  }
  if (rank == 2) dawdle();
  MPI_Barrier(part);
  MPI_Comm_free(&part);
}

void slow_halo(int rank) {
  if (rank == 2) dawdle();
  rank == 0 ? wait_for_both() : send_to(0);
}

// MPI gives the second request the handle of the first, whose peer has ended.
void reused_request(int rank) {
  if (rank == 2) dawdle();
  if (rank != 0) return send_to(0);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  MPI_Recv_init(nullptr, 0, MPI_INT, 2, 0, MPI_COMM_WORLD, &request);
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

void slow_own_thread(int rank) {
  if (rank != 0) return;
  const std::jthread sender([] { dawdle(), send_to(0); });
  receive_from(MPI_ANY_SOURCE);
}

// The next three last longer than two rounds of the vote.

void slow_worker(int rank) {
  if (rank == 0) receive_from(MPI_ANY_SOURCE);
  if (rank == 2) dawdle(), dawdle(), send_to(0);
}

void slow_workers_in_turn(int rank) {
  for (int turn = 0; turn < 4 && rank != 1; ++turn) {
    if (rank == turn % 2 * 2) {
      receive_from(MPI_ANY_SOURCE);
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(1500));
      send_to(2 - rank);
    }
  }
}

void busy_own_thread(int rank) {
  if (rank != 0) return;
  const std::jthread sender([] {
    for (const double end = MPI_Wtime() + 4; MPI_Wtime() < end;) {
    }
    send_to(0);
  });
  receive_from(MPI_ANY_SOURCE);
}

// After a plain MPI_Init, Rivno makes these calls by polling.
void same_answers(int rank) {
  const auto require = [](bool holds) { holds ? void() : std::abort(); };
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  std::array<int, 2> values{7, 8};
  MPI_Status status{};
  for (int tag = 0; tag < 4 && rank == 1; ++tag) MPI_Send(values.data(), 2, MPI_INT, 0, tag, comm);
  if (rank == 0) {
    values = {};
    MPI_Probe(MPI_ANY_SOURCE, 3, comm, &status);
    require(status.MPI_SOURCE == 1 && status.MPI_TAG == 3);
    MPI_Recv(values.data(), 2, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);
    require(status.MPI_SOURCE == 1 && status.MPI_TAG == 0 && values[1] == 8);
    require(MPI_Recv(values.data(), 1, MPI_INT, 1, 1, comm, &status) != MPI_SUCCESS);
    MPI_Recv(values.data(), 2, MPI_INT, MPI_PROC_NULL, 0, comm, &status);
    require(status.MPI_SOURCE == MPI_PROC_NULL);
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Mprobe(1, 2, comm, &message, &status);
    require(MPI_Mrecv(values.data(), 2, MPI_INT, &message, &status) == MPI_SUCCESS);
    std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Irecv(values.data(), 2, MPI_INT, 1, 3, comm, &requests[1]);
    std::array<MPI_Status, 2> statuses{};
    int count = 0;
    std::array<int, 2> which{};
    MPI_Waitsome(2, requests.data(), &count, which.data(), statuses.data());
    require(count == 1 && which[0] == 1 && statuses[0].MPI_TAG == 3);
    MPI_Waitsome(2, requests.data(), &count, which.data(), statuses.data());
    MPI_Waitany(2, requests.data(), which.data(), &status);
    require(count == MPI_UNDEFINED && which[0] == MPI_UNDEFINED);
  }
  MPI_Comm_free(&comm);
}

// Rank 1 sends only once the write, which needs rank 0, has ended.
void file_request(int rank) {
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, "written", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  if (rank == 0) MPI_Irecv(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, requests.data());
  MPI_File_iwrite_at_all(file, rank * MPI_Offset{sizeof rank}, &rank, 1, MPI_INT, &requests[1]);
  std::array<MPI_Status, 2> statuses{};
  MPI_Waitall(2, requests.data(), statuses.data());
  if (rank == 1) send_to(0);
  MPI_File_close(&file);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(int)> cases{
      {"gather-on-part", gather_on_part},
      {"send-on-part", send_on_part},
      {"any-source", any_source},
      {"halo", halo},
      {"ring", ring},
      {"barrier-before-reduction", barrier_before_reduction},
      {"far-rank", far_rank},
      {"unknown-call", unknown_call},
      {"any-request", any_request},
      {"master-and-worker", master_and_worker},
      {"slow-worker", slow_worker},
      {"slow-workers-in-turn", slow_workers_in_turn},
      {"busy-own-thread", busy_own_thread},
      {"file-request", file_request},
      {"same-answers", same_answers},
      {"slow-reduction", slow_reduction},
      {"slow-part", slow_part},
      {"slow-halo", slow_halo},
      {"reused-request", reused_request},
      {"slow-own-thread", slow_own_thread}};
  const bool is_plain = argc > 2 && std::string_view(argv[2]) == "plain";
  if (is_plain) MPI_Init(&argc, &argv);
  {
    const rivno::Runtime runtime(argc, argv, {.threads = 1, .patience = 1});
    cases.at(argv[1])(runtime.rank());
  }
  if (is_plain) MPI_Finalize();
}
