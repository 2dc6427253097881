// The file of `--topology`, which the runtime and the simulator read alike. See docs/topology.md.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "balancer/policy/victims.hpp"

namespace rivno::detail {

inline constexpr const char* network_format = "rivno-network";
inline constexpr int network_version = 1;

/// One of the two has an entry for each rank, and the other is empty.
struct NetworkTopology {
  /// From a net.json. They are sorted, and connect all ranks.
  Links links;
  /// From a topology.conf: the groups of switches above the rank's host.
  std::vector<Address> switches;
};

struct BadTopology : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `hosts` names each rank's host, and `nodes` is empty or has Slurm's names for them, which are
/// tried first. Throws `BadTopology`, as the next two do.
NetworkTopology read_topology(const std::string& path, const std::vector<std::string>& hosts,
                              const std::vector<std::string>& nodes = {});

NetworkTopology parse_topology(std::string_view text, const std::vector<std::string>& hosts,
                               const std::vector<std::string>& nodes = {});

std::vector<Address> parse_slurm_conf(std::string_view text, const std::vector<std::string>& hosts,
                                      const std::vector<std::string>& nodes = {});

/// The names in a list such as `n[01-04],login`.
std::vector<std::string> expand_slurm_hosts(std::string_view list);

}  // namespace rivno::detail
