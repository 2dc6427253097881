// The files that the rivno tool reads, and the topology that it shares with the runtime.
#pragma once

#include <algorithm>
#include <cmath>

#include "files/topology_file.hpp"
#include "flows/traffic.hpp"
#include "place/hosts.hpp"
#include "report/record.hpp"
#include "target.hpp"

namespace fuzz {

inline void read_flows(std::string_view bytes) {
  read_or_refuse<cli::UsageError>(bytes, [](const std::string& path) {
    const flows::Traffic traffic = flows::read_traffic(path);
    for (const auto [from, to, amount] : traffic.flows) {
      require(std::min(from, to) >= 0 && std::max(from, to) < traffic.nodes, "its nodes exist");
      require(from != to && amount > 0 && std::isfinite(amount), "a flow carries something");
    }
  });
}

inline void read_report(std::string_view bytes) {
  read_or_refuse<cli::UsageError>(bytes,
                                  [](const std::string& path) { report::read_report(path); });
}

// A refusal of the hosts as a whole names the flag, not the file.
inline void read_hosts(std::string_view bytes) {
  try {
    const place::Hosts hosts = place::parse_hosts(file_of(bytes), 4);
    require(hosts.names.size() == hosts.slots.size() && std::ranges::min(hosts.slots) > 0,
            "each host has a slot");
  } catch (const cli::UsageError& error) {
    require_printable(error.what());
  }
}

inline void read_topology(std::string_view bytes) {
  const std::vector<std::string> hosts{"n1", "n2", "n3", "n4"};
  try {
    const auto [links, switches] = rivno::detail::parse_topology(bytes, hosts);
    require(links.empty() != switches.empty() && links.size() + switches.size() == hosts.size(),
            "each rank has its links or its switches");
  } catch (const rivno::detail::BadTopology& error) {
    require_printable(error.what());
  }
}

}  // namespace fuzz
