// A network in other tools' formats.
#pragma once

#include <string>

#include "network_metrics.hpp"

namespace topology {

/// The same for every link, in each direction.
struct LinkSpeed {
  double bytes_a_second = 12.5e9;
  double latency_seconds = 1e-6;
};

std::string graphviz_text(int nodes, const NetworkMetrics& metrics);

/// A host for each node, in order, and shortest routes.
std::string simgrid_text(int nodes, const NetworkMetrics& metrics, LinkSpeed link_speed);

}  // namespace topology
