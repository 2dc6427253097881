#include "payloads.hpp"

#include "communicator.hpp"

namespace rivno::detail {
namespace {

// Calls `post(address, count, type)`.
template <class Post>
void describe_runs(const Runs& runs, const Post& post) {
  if (runs.empty()) return post(nullptr, 0, MPI_BYTE);
  std::byte* const first = runs.front().data();
  if (runs.size() == 1) return post(first, static_cast<int>(runs.front().size()), MPI_BYTE);
  std::vector<int> lengths;
  std::vector<MPI_Aint> offsets;
  for (const std::span<std::byte> run : runs) {
    lengths.push_back(static_cast<int>(run.size()));
    offsets.push_back(run.data() - first);
  }
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_hindexed(int(runs.size()), lengths.data(), offsets.data(), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  post(first, 1, type);
  MPI_Type_free(&type);
}

}  // namespace

Payloads::~Payloads() {
  int rank = 0;
  MPI_Comm_rank(comm_, &rank);
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    if (pending_[i].from_anyone) {
      MPI_Send(nullptr, 0, MPI_BYTE, rank, pending_[i].tag, comm_);
    } else {
      MPI_Cancel(&requests_[i]);
    }
    while (!test(requests_[i])) {
    }
  }
}

bool Payloads::can_expect() const {
  // Well within the 32,767 tags that every MPI has.
  constexpr std::size_t most_receives = 8192;
  return receiving_ < most_receives;
}

int Payloads::expect(int from, Payload payload) {
  if (free_tags_.empty()) free_tags_.push_back(first_tag_ + static_cast<int>(receiving_));
  const int tag = free_tags_.back();
  free_tags_.pop_back();
  ++receiving_;
  // MPICH 4 leaks the datatype of a cancelled receive, and warns of it at exit. This rank can
  // answer such a receive itself instead, and the tag keeps all others away.
  const bool from_anyone = payload.runs.size() > 1;
  describe_runs(payload.runs, [&](void* data, int count, MPI_Datatype type) {
    MPI_Irecv(data, count, type, from_anyone ? MPI_ANY_SOURCE : from, tag, comm_,
              &requests_.emplace_back());
  });
  pending_.push_back({tag, std::move(payload.memory), from_anyone});
  return tag;
}

void Payloads::send(int to, int tag, Payload payload) {
  describe_runs(payload.runs, [&](const void* data, int count, MPI_Datatype type) {
    MPI_Isend(data, count, type, to, tag, comm_, &requests_.emplace_back());
  });
  pending_.push_back({outgoing, std::move(payload.memory)});
}

std::vector<Payloads::Completion> Payloads::poll() {
  std::vector<Completion> completions;
  if (requests_.empty()) return completions;
  finished_.resize(requests_.size());
  statuses_.resize(requests_.size());
  int count = 0;
  MPI_Testsome(int(requests_.size()), requests_.data(), &count, finished_.data(), statuses_.data());
  if (count <= 0) return completions;
  for (int i = 0; i < count; ++i) {
    const int tag = pending_[finished_[i]].tag;
    if (tag == outgoing) continue;
    int bytes = 0;
    MPI_Get_count(&statuses_[i], MPI_BYTE, &bytes);
    completions.push_back({tag, bytes == 0});
    free_tags_.push_back(tag);
  }
  receiving_ -= completions.size();
  received_ += completions.size();
  std::size_t kept = 0;
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    if (requests_[i] == MPI_REQUEST_NULL) continue;
    requests_[kept] = requests_[i];
    std::swap(pending_[kept++], pending_[i]);
  }
  requests_.resize(kept);
  pending_.resize(kept);
  return completions;
}

}  // namespace rivno::detail
