// Collectives as logical flows: from the rank that has the data to each rank whose result needs it.
// None reads an argument that MPI ignores on this rank, since that may hold anything.
#pragma once

#include "call.hpp"

namespace tracer {

/// Items of one type.
struct Block {
  MPI_Count count;
  MPI_Datatype type;

  [[nodiscard]] std::uint64_t bytes() const { return bytes_of(count, type); }
};

inline bool is_root(const Call& call, int root) {
  return call.comm().is_inter ? root == MPI_ROOT : root == call.comm().rank;
}

inline void from_root(Call& call, int root, Block block) {
  if (is_root(call, root)) call.collective_to_all(block.bytes());
}

/// In the root's own group of an inter-communicator, `root` is negative.
inline void to_root(Call& call, int root, Block block) {
  if (root >= 0 && !call.comm().is_self(root)) call.collective_message(root, block.bytes());
}

inline void to_all(Call& call, Block block) { call.collective_to_all(block.bytes()); }

inline void to_later(Call& call, Block block) { call.collective_to_all(block.bytes(), true); }

template <class Count>
Block block_at(int place, const Count* counts, MPI_Datatype type) {
  return {counts[place], type};
}

template <class Count>
Block block_at(int place, const Count* counts, const MPI_Datatype* types) {
  return {counts[place], types[place]};
}

/// `types` is one for all, or one for each.
template <class Count, class Types>
void to_each(Call& call, const Count* counts, Types types) {
  for (int peer = 0; peer < call.comm().peers; ++peer) {
    call.collective_message(peer, block_at(peer, counts, types).bytes());
  }
}

/// Across an inter-communicator a rank knows only how its own group divides a result. So the other
/// group's ranks get even parts, which is exact for the block form.
inline void scatter_across(Call& call, Block whole) {
  const int peers = call.comm().peers;
  for (int peer = 0; peer < peers; ++peer) {
    call.collective_message(peer, bytes_of((whole.count + peers - 1 - peer) / peers, whole.type));
  }
}

template <class Count>
void reduce_scatter(Call& call, const Count* counts, MPI_Datatype type) {
  if (!call.comm().is_inter) return to_each(call, counts, type);
  MPI_Count total = 0;
  for (int rank = 0; rank < call.comm().local_size; ++rank) total += counts[rank];
  scatter_across(call, {total, type});
}

inline void reduce_scatter_block(Call& call, Block block) {
  if (!call.comm().is_inter) return to_all(call, block);
  scatter_across(call, {block.count * call.comm().local_size, block.type});
}

inline void to_neighbours(Call& call, Block block) {
  for (const int peer : call.comm().neighbours) call.collective_message(peer, block.bytes());
}

template <class Count, class Types>
void to_each_neighbour(Call& call, const Count* counts, Types types) {
  int place = 0;
  for (const int peer : call.comm().neighbours) {
    if (peer >= 0) call.collective_message(peer, block_at(place, counts, types).bytes());
    ++place;
  }
}

}  // namespace tracer
