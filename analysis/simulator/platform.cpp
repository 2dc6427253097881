#include "platform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/NetZone.hpp>

#include "command_line.hpp"
#include "files/topology_file.hpp"
#include "simgrid_calls.hpp"

namespace simulator {
namespace {

namespace s4u = simgrid::s4u;

// Switches have 16 ports down, and a torus is as near a cube as will hold the ranks.
std::vector<int> usual_levels(const std::string& kind, int ranks) {
  std::vector<int> levels;
  for (int rest = ranks; rest > 1; rest = (rest - 1) / levels.front() + 1) {
    const double side = std::ceil(std::pow(rest, 1.0 / double(3 - std::ssize(levels))) - 1e-9);
    levels.insert(levels.begin(), kind == "torus" ? static_cast<int>(side) : std::min(rest, 16));
  }
  return levels;
}

Sites generate(const NetworkPlan& plan, int ranks) {
  std::vector<int> levels =
      plan.hierarchy.empty() ? usual_levels(plan.kind, ranks) : plan.hierarchy;
  // SimGrid takes no level of one, nor a network of one host.
  std::erase(levels, 1);
  if (levels.empty()) levels = {2};
  Sites sites{{}, balancer::declared_addresses(levels), std::vector<double>(ranks, 1)};
  sites.addresses.resize(ranks);
  if (plan.kind != "torus") {
    std::partial_sum(levels.rbegin(), levels.rend(), std::back_inserter(sites.subtree_ranks),
                     std::multiplies{});
  }
  if (ranks > most_simgrid_ranks) {
    sites.hosts = make_lone_host();
    return sites;
  }

  const UniformLinks links{plan.link_bytes_a_second, plan.link_latency_seconds};
  if (plan.kind == "torus") {
    sites.hosts = make_torus({levels.rbegin(), levels.rend()}, links);
  } else {
    // A host has one link up, and a switch as many as it has down.
    const std::vector<unsigned> down(levels.rbegin(), levels.rend());
    std::vector<unsigned> up{1};
    up.insert(up.end(), down.begin(), down.end() - 1);
    sites.hosts = make_fat_tree(down, up, links);
  }
  sites.hosts.resize(ranks);
  return sites;
}

// Zones from the outermost in, and the host. Levels that all ranks share are left out.
std::vector<balancer::Address> zone_addresses(const std::vector<s4u::Host*>& hosts,
                                              const s4u::NetZone* root) {
  std::vector<balancer::Address> addresses;
  std::size_t levels = 0;
  for (const s4u::Host* host : hosts) {
    balancer::Address& address = addresses.emplace_back();
    if (host->get_core_count() > 1) address.push_back(-1 - int(host->get_netpoint()->id()));
    for (s4u::NetZone* zone = host->get_englobing_zone(); zone != root; zone = zone->get_parent()) {
      address.insert(address.begin(), 1 + int(zone->get_netpoint()->id()));
    }
    levels = std::max(levels, address.size());
  }
  for (balancer::Address& address : addresses) address.resize(levels);
  const auto shares_top = [&](const auto& address) { return address[0] == addresses[0][0]; };
  for (; levels > 0 && std::ranges::all_of(addresses, shares_top); --levels) {
    for (balancer::Address& address : addresses) address.erase(address.begin());
  }
  return addresses;
}

// In the file's order, which SimGrid's own list, sorted by name, does not keep.
void gather_hosts(const s4u::NetZone& zone, const std::vector<s4u::Host*>& all,
                  std::vector<s4u::Host*>& ordered) {
  const auto first = std::ssize(ordered);
  std::ranges::copy_if(all, std::back_inserter(ordered),
                       [&](const s4u::Host* host) { return host->get_englobing_zone() == &zone; });
  std::ranges::sort(ordered.begin() + first, ordered.end(), {},
                    [](const s4u::Host* host) { return host->get_netpoint()->id(); });
  for (const s4u::NetZone* inner : zone.get_children()) gather_hosts(*inner, all, ordered);
}

// The same limits as the flags have. Past them, idle ranks would ask for work almost without end.
void check_links(const s4u::Engine& engine) {
  for (const s4u::Link* link : engine.get_all_links()) {
    if (link->get_latency() >= 0 && link->get_latency() <= 1 && link->get_bandwidth() >= 1e4)
      continue;
    throw cli::UsageError(fmt::format(
        "link '{}' has a latency of {:g} s and {:g} bytes a second; allowed: 0 to 1 s, and "
        "10000 or more",
        link->get_name(), link->get_latency(), link->get_bandwidth()));
  }
}

Sites load(const s4u::Engine& engine, const NetworkPlan& plan, int ranks) {
  engine.load_platform(plan.platform_file);
  check_links(engine);
  std::vector<s4u::Host*> hosts;
  const s4u::NetZone* root = engine.get_netzone_root();
  if (root != nullptr) gather_hosts(*root, engine.get_all_hosts(), hosts);
  Sites sites;
  for (s4u::Host* host : hosts) {
    for (int core = 0; core < host->get_core_count() && std::ssize(sites.hosts) < ranks; ++core) {
      sites.hosts.push_back(host);
      sites.speeds.push_back(host->get_speed() / hosts.front()->get_speed());
      if (!(sites.speeds.back() >= 1e-6 && sites.speeds.back() <= 1e6)) {
        throw cli::UsageError(
            fmt::format("the speed of host '{}' is not within a million times that of the first",
                        host->get_name()));
      }
    }
  }
  if (std::ssize(sites.hosts) < ranks) {
    throw cli::UsageError(fmt::format("its {} hosts have {} cores, too few for --ranks={}",
                                      hosts.size(), sites.hosts.size(), ranks));
  }
  sites.addresses = plan.hierarchy.empty() ? zone_addresses(sites.hosts, root)
                                           : balancer::declared_addresses(plan.hierarchy);
  return sites;
}

void follow_topology(const std::string& path, Sites& sites) {
  std::vector<std::string> names;
  names.reserve(sites.hosts.size());
  for (const s4u::Host* host : sites.hosts) names.push_back(host->get_name());
  balancer::NetworkTopology network;
  try {
    network = balancer::read_topology(path, names);
  } catch (const balancer::BadTopology& error) {
    throw cli::UsageError(error.what());
  }
  sites.links = std::move(network.links);
  if (network.switches.empty()) return;
  sites.addresses = std::move(network.switches);
  int host = 0;
  for (std::size_t rank = 0; rank < names.size(); ++rank) {
    if (rank > 0 && names[rank] != names[rank - 1]) ++host;
    sites.addresses[rank].push_back(host);
  }
}

}  // namespace

Sites make_platform(const s4u::Engine& engine, const NetworkPlan& plan, int ranks) {
  Sites sites = plan.platform_file.empty() ? generate(plan, ranks) : load(engine, plan, ranks);
  if (!plan.topology_file.empty()) follow_topology(plan.topology_file, sites);
  engine.seal_platform();
  return sites;
}

}  // namespace simulator
