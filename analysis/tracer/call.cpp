#include "call.hpp"

namespace tracer {

Call::Call(Recorder& owner, Kind kind, MPI_Comm handle, const MPI_Request* persistent)
    : recorder_(owner),
      thread_(owner.thread_state()),
      comm_(owner.communicator(thread_, handle)),
      persistent_(persistent) {
  transmission_.kind = kind;
}

Call::~Call() {
  if (persistent_ != nullptr) {
    recorder_.add_persistent(*persistent_, std::move(transmission_));
  } else if (transmission_.bytes > 0) {
    thread_.tallies[transmission_.kind].timeline.add(recorder_.now_ns(), transmission_.bytes);
  }
}

void Call::message(int peer, std::uint64_t bytes) {
  const int to = comm_.in_world(peer);
  if (to < 0) return;
  transmission_.bytes += bytes;
  if (persistent_ != nullptr) {
    transmission_.messages.push_back({to, bytes});
  } else {
    thread_.tallies[transmission_.kind].to[to].add({bytes, 1});
  }
}

void Call::collective_message(int peer, std::uint64_t bytes) {
  if (bytes > 0 && !comm_.is_self(peer)) message(peer, bytes);
}

void Call::collective_to_all(std::uint64_t bytes, bool only_later) {
  if (persistent_ != nullptr) {
    for (int peer = only_later ? comm_.rank : 0; peer < comm_.peers; ++peer)
      collective_message(peer, bytes);
  } else if (bytes > 0) {
    transmission_.bytes += comm_.count_to_all(only_later, bytes);
  }
}

std::uint64_t bytes_of(MPI_Count count, MPI_Datatype type) {
  if (count <= 0) return 0;
  MPI_Count size = 0;
  RIVNO_REAL(Type_size_x)(type, &size);
  return count * size;
}

}  // namespace tracer
