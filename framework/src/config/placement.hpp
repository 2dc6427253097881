// Where the ranks are, and how many threads each has.
#pragma once

#include <rivno/options.hpp>
#include <vector>

#include "balancer/policy/victims.hpp"
#include "mpi/communicator.hpp"

namespace rivno::detail {

/// The ranks that MPI puts on this rank's host.
struct HostRanks {
  /// In order.
  std::vector<int> ranks;
  int process_of_first = 0;
  /// A random number, which tells this Runtime's shared memory from all other.
  std::uint32_t key = 0;
};

struct Placement {
  /// Of every rank: any switches, its host and its NUMA domain, or the levels of `--hierarchy`.
  std::vector<Address> addresses;
  /// The graph of `--topology`, if it gives one.
  Links links;
  /// Of every rank.
  std::vector<int> threads;
  /// This rank's share of its machine, and at least 1.
  int cores = 1;
  HostRanks host;
  bool any_host_has_several_ranks = false;
  /// This rank has more threads than cores, so spinning would hold up others.
  bool crowded = false;
};

/// Collective. Throws Error on every rank for a bad `--topology`.
Placement discover_placement(const Communicator& comm, const Options& options);

}  // namespace rivno::detail
