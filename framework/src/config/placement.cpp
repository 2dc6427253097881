#include "placement.hpp"

#include <hwloc.h>
#include <unistd.h>

#include <climits>
#include <map>
#include <memory>
#include <random>
#include <rivno/error.hpp>
#include <rivno/topology.hpp>
#include <string_view>

#include "core_share.hpp"
#include "files/topology_file.hpp"
#include "mpi/broadcast.hpp"
#include "mpi/launcher.hpp"

namespace rivno {
namespace detail {
namespace {

// What each rank tells all the others.
struct Site {
  CoreMask cores;
  /// MPI's idea of a host, which can be narrower than the machine whose cores are shared.
  int host = 0;
  /// -1 for a rank that is not bound to one domain.
  int numa_domain = -1;
  std::size_t machine = 0;
  int process = getpid();
  std::uint32_t key = std::random_device{}();
  /// Hashes of the names of Slurm's switches, from the top down.
  std::array<int, 6> switches{};
  bool unbound = false;
};

void inspect_hardware(Site& site) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return;
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology,
                                                                          hwloc_topology_destroy);
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> bound(hwloc_bitmap_alloc(),
                                                                        hwloc_bitmap_free);
  hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  if (hwloc_topology_load(topology) != 0) return;
  // The calling thread's binding, since the workers inherit it.
  const hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(topology);
  if (hwloc_get_cpubind(topology, bound.get(), HWLOC_CPUBIND_THREAD) != 0) {
    hwloc_bitmap_copy(bound.get(), allowed);
  }
  hwloc_bitmap_and(bound.get(), bound.get(), allowed);
  site.unbound = hwloc_bitmap_isequal(bound.get(), allowed) != 0;
  for (unsigned core = 0; core < site.cores.size(); ++core) {
    site.cores[core] = hwloc_bitmap_isset(bound.get(), core) != 0;
  }
  hwloc_obj_t domain = nullptr;
  while ((domain = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, domain)) != nullptr) {
    if (hwloc_bitmap_isincluded(bound.get(), domain->cpuset) != 0) {
      site.numa_domain = static_cast<int>(domain->logical_index);
      break;
    }
  }
}

Site own_site(const Communicator& comm) {
  Site site;
  site.host = comm.first_rank_on_host();
  site.machine = std::hash<std::string_view>{}(processor_name());
  const std::vector<std::string> switches = slurm_switches();
  for (std::size_t level = 0; level < std::min(switches.size(), site.switches.size()); ++level)
    site.switches[level] = static_cast<int>(std::hash<std::string>{}(switches[level]) % INT_MAX);
  inspect_hardware(site);
  return site;
}

/// Under Slurm's PMIx, Open MPI may put each rank on a host of its own. So where machines' names
/// differ, those count.
std::vector<Site> with_hosts_by_name(std::vector<Site> sites) {
  std::map<std::size_t, int> first_hosts;
  for (const Site& site : sites) first_hosts.emplace(site.machine, site.host);
  if (first_hosts.size() == 1) return sites;
  for (Site& site : sites) site.host = first_hosts[site.machine];
  return sites;
}

/// Leaves out the levels at which all ranks are alike.
std::vector<Address> switches_of(const std::vector<Site>& sites) {
  std::vector<Address> addresses(sites.size());
  for (std::size_t level = 0; level < sites.front().switches.size(); ++level) {
    const auto differs = [&](const Site& site) {
      return site.switches[level] != sites.front().switches[level];
    };
    if (std::ranges::none_of(sites, differs)) continue;
    for (std::size_t rank = 0; rank < sites.size(); ++rank)
      addresses[rank].push_back(sites[rank].switches[level]);
  }
  return addresses;
}

/// Collective. Empty where hosts share a name, as when mpirun has passed on its own variables.
std::vector<std::string> gather_node_names(const Communicator& comm,
                                           const std::vector<std::string>& hosts) {
  std::vector<std::string> nodes = comm.all_gather_names(slurm_node_name());
  std::map<std::string, std::string> host_of;
  for (std::size_t rank = 0; rank < nodes.size(); ++rank) {
    if (host_of.emplace(nodes[rank], hosts[rank]).first->second != hosts[rank]) return {};
  }
  return nodes;
}

/// Collective. Rank 0 reads its `path`, and where that is bad it throws Error on every rank.
NetworkTopology share_topology(const Communicator& comm, const std::string& path) {
  const std::vector<std::string> hosts = comm.all_gather_names(processor_name());
  const std::vector<std::string> nodes = gather_node_names(comm, hosts);

  NetworkTopology network;
  const auto read = [&] { network = read_topology(path, hosts, nodes); };
  make_and_broadcast(comm, read, network.links, network.switches);
  return network;
}

}  // namespace

Placement discover_placement(const Communicator& comm, const Options& options) {
  const std::vector<Site> sites = with_hosts_by_name(comm.all_gather(own_site(comm)));
  const Site& own = sites[comm.rank()];
  Placement placement;
  std::vector<CoreMask> masks;
  std::size_t rank_on_machine = 0;
  placement.host = {{}, sites[own.host].process, sites[own.host].key};
  for (const Site& site : sites) {
    const auto rank = static_cast<int>(&site - sites.data());
    if (site.host == own.host) placement.host.ranks.push_back(rank);
    placement.any_host_has_several_ranks |= site.host != rank;
    placement.addresses.push_back({site.host, site.numa_domain});
    if (&site == &own) rank_on_machine = masks.size();
    if (site.machine == own.machine) masks.push_back(site.cores);
  }
  if (!options.hierarchy.empty()) {
    placement.addresses = declared_addresses(options.hierarchy);
    for (std::size_t rank = 0; rank < sites.size(); ++rank) {
      placement.addresses[rank].push_back(sites[rank].numa_domain);
    }
  }
  NetworkTopology network;
  if (!options.topology.empty()) {
    network = share_topology(comm, options.topology);
  } else if (options.hierarchy.empty()) {
    network.switches = switches_of(sites);
  }
  placement.links = std::move(network.links);
  for (std::size_t rank = 0; rank < network.switches.size(); ++rank) {
    Address& address = placement.addresses[rank];
    address.insert(address.begin(), network.switches[rank].begin(), network.switches[rank].end());
  }

  // On a sub-communicator, other ranks of the program use this machine's cores too.
  if (own.unbound && launcher_ranks_on_machine() > std::ssize(masks)) {
    masks.resize(launcher_ranks_on_machine(), own.cores);
  }
  const std::vector<double> shares = core_shares(masks, cpu_quota().value_or(1e9));
  placement.cores = whole_threads(shares)[rank_on_machine];
  int threads = options.threads > 0 ? options.threads : placement.cores;
  if (options.backend == Backend::serial) threads = 1;
  placement.crowded = threads > shares[rank_on_machine] + (threads > 1 ? 0.99 : 0.01);
  placement.threads = comm.all_gather(threads);
  return placement;
}

}  // namespace detail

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
