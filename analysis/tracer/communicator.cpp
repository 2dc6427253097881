#include "communicator.hpp"

#include <numeric>

namespace tracer {
namespace {

std::vector<int> neighbours_of(MPI_Comm comm, int rank) {
  int topology = MPI_UNDEFINED;
  RIVNO_REAL(Topo_test)(comm, &topology);
  std::vector<int> neighbours;
  int count = 0;
  if (topology == MPI_CART) {
    RIVNO_REAL(Cartdim_get)(comm, &count);
    neighbours.resize(2 * count);
    for (int axis = 0; axis < count; ++axis) {
      RIVNO_REAL(Cart_shift)(comm, axis, 1, &neighbours[2 * axis], &neighbours[2 * axis + 1]);
    }
  } else if (topology == MPI_GRAPH) {
    RIVNO_REAL(Graph_neighbors_count)(comm, rank, &count);
    neighbours.resize(count);
    if (count > 0) RIVNO_REAL(Graph_neighbors)(comm, rank, count, neighbours.data());
  } else if (topology == MPI_DIST_GRAPH) {
    int sources = 0;
    int weighted = 0;
    RIVNO_REAL(Dist_graph_neighbors_count)(comm, &sources, &count, &weighted);
    neighbours.resize(count);
    std::vector<int> unwanted(sources + count);
    int* const rest = unwanted.data();
    const auto list = RIVNO_REAL(Dist_graph_neighbors);
    if (count > 0) list(comm, sources, rest, rest, count, neighbours.data(), rest);
  }
  return neighbours;
}

}  // namespace

Communicator::Communicator(MPI_Comm comm, MPI_Group world) {
  int inter = 0;
  RIVNO_REAL(Comm_test_inter)(comm, &inter);
  is_inter = inter != 0;
  RIVNO_REAL(Comm_rank)(comm, &rank);
  RIVNO_REAL(Comm_size)(comm, &local_size);
  if (!is_inter) neighbours = neighbours_of(comm, rank);

  MPI_Group group{};
  (is_inter ? RIVNO_REAL(Comm_remote_group) : RIVNO_REAL(Comm_group))(comm, &group);
  RIVNO_REAL(Group_size)(group, &peers);
  std::vector<int> ranks(peers);
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<int> table(peers);
  RIVNO_REAL(Group_translate_ranks)(group, peers, ranks.data(), world, table.data());
  RIVNO_REAL(Group_free)(&group);

  first_ = table.front();
  if (peers > 1) stride_ = table[1] - first_;
  for (int peer = 2; peer < peers; ++peer) {
    if (table[peer] - table[peer - 1] != stride_) {
      table_ = std::move(table);
      break;
    }
  }
}

void Communicator::add_counts_to(Tally& tally) const {
  if (to_all_.messages == 0 && to_later_.messages == 0) return;
  for (int peer = 0; peer < peers; ++peer) {
    Volume volume = to_all_;
    if (peer > rank) volume.add(to_later_);
    if (volume.messages > 0 && !is_self(peer) && in_world(peer) >= 0) {
      tally.to[in_world(peer)].add(volume);
    }
  }
}

}  // namespace tracer
