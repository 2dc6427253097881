// A topology file's contents on every rank.
#pragma once

#include <string>

#include "files/topology_file.hpp"
#include "mpi/communicator.hpp"

namespace rivno::detail {

/// Collective. Rank 0 reads its `path`, and where that is bad it throws Error on every rank.
NetworkTopology share_topology(const Communicator& comm, const std::string& path);

}  // namespace rivno::detail
