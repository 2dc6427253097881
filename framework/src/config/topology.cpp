#include "topology.hpp"

#include <rivno/error.hpp>
#include <rivno/topology.hpp>

#include "mpi/broadcast.hpp"

namespace rivno {

detail::NetworkTopology detail::share_topology(const Communicator& comm, const std::string& path) {
  std::vector<std::string> hosts;
  for (const auto& name : comm.all_gather(processor_name())) hosts.emplace_back(name.data());

  NetworkTopology network;
  const auto read = [&] { network = read_topology(path, hosts); };
  make_and_broadcast(comm, read, network.links, network.switches);
  return network;
}

MPI_Comm graph_communicator(MPI_Comm communicator, const std::string& path) {
  if (!detail::is_mpi_running() || communicator == MPI_COMM_NULL) {
    throw Error("graph_communicator needs a communicator, between MPI_Init and MPI_Finalize");
  }
  const auto comm = detail::Communicator::duplicate(communicator);
  const detail::Links links = detail::share_topology(comm, path).links;
  if (links.empty()) {
    throw Error("graph_communicator needs a net.json: a topology.conf has no links between ranks");
  }
  std::vector<int> own = links[comm.rank()];
  const auto degree = static_cast<int>(own.size());
  // MPI may refuse a null pointer even for an empty list.
  own.push_back(MPI_PROC_NULL);
  MPI_Comm graph = MPI_COMM_NULL;
  // On the caller's communicator, whose error handler it inherits.
  if (MPI_Dist_graph_create_adjacent(communicator, degree, own.data(), MPI_UNWEIGHTED, degree,
                                     own.data(), MPI_UNWEIGHTED, MPI_INFO_NULL, 0,
                                     &graph) != MPI_SUCCESS) {
    throw Error("MPI could not make the graph communicator");
  }
  return graph;
}

}  // namespace rivno
