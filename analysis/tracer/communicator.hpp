// What the tracer knows of a communicator: who its peers are in the world.
#pragma once

#include <vector>

#include "real_mpi.hpp"
#include "tally.hpp"

namespace tracer {

/// Its *peers* are those that it sends to: the remote group of an inter-communicator.
class Communicator {
 public:
  Communicator(MPI_Comm comm, MPI_Group world);

  /// Negative for `MPI_PROC_NULL`, and for a process of another world.
  [[nodiscard]] int in_world(int peer) const {
    if (peer < 0) return -1;
    return table_.empty() ? first_ + peer * stride_ : table_[peer];
  }

  [[nodiscard]] bool is_self(int peer) const { return !is_inter && peer == rank; }

  /// Counts one message to every other peer, or to every later one. It takes constant time, since
  /// only `add_counts_to` adds them to each peer's count. Returns the bytes for all peers together.
  std::uint64_t count_to_all(bool only_later, std::uint64_t bytes) {
    (only_later ? to_later_ : to_all_).add({bytes, 1});
    return bytes * (only_later ? peers - rank - 1 : peers - (is_inter ? 0 : 1));
  }

  void add_counts_to(Tally& tally) const;

  bool is_inter = false;
  int rank = 0;
  int local_size = 0;
  int peers = 0;
  /// In the order of a neighbourhood collective's send buffer.
  std::vector<int> neighbours;

 private:
  // Most groups are evenly spaced in the world, and need no table.
  int first_ = 0;
  int stride_ = 1;
  std::vector<int> table_;

  // They need no lock, since threads must take turns at a communicator's collectives.
  Volume to_all_;
  Volume to_later_;
};

}  // namespace tracer
