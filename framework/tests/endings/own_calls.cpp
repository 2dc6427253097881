// Programs in which a rank ends while others are in MPI calls of their own, for check_endings.sh.
// Usage: own-calls CASE [plain]. With the second word the program starts MPI itself.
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

void unknown_call(int rank) {
  if (rank != 0) return;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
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
      {"slow-reduction", slow_reduction},
      {"slow-part", slow_part},
      {"slow-halo", slow_halo},
      {"reused-request", reused_request},
      {"slow-own-thread", slow_own_thread}};
  const std::string way = argc > 2 ? argv[2] : "";
  if (way == "plain") MPI_Init(&argc, &argv);
  {
    const rivno::Runtime runtime(argc, argv, {.threads = 1, .patience = 1});
    cases.at(argv[1])(runtime.rank());
  }
  if (!way.empty()) MPI_Finalize();
}
