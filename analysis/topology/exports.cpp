#include "exports.hpp"

#include <fmt/format.h>

namespace topology {

std::string graphviz_text(int nodes, const NetworkMetrics& metrics) {
  // Not dot's layered layout, which suits no such graph and is very slow on it.
  std::string text = fmt::format(
      "graph network {{\n  layout={};\n  overlap=scale;\n  outputorder=edgesfirst;\n"
      "  node [shape=circle, style=filled, fillcolor=white, width=0.3, margin=0, fontsize=10];\n",
      nodes > 256 ? "sfdp" : "neato");
  for (int node = 0; node < nodes; ++node) text += fmt::format("  {};\n", node);
  const double most = metrics.loads.empty() ? 0 : std::ranges::max(metrics.loads);
  for (std::size_t i = 0; i < metrics.links.size(); ++i) {
    text += fmt::format("  {} -- {} [penwidth={:.2f}, tooltip=\"{:.6g} bytes\"];\n",
                        metrics.links[i].first, metrics.links[i].second,
                        0.5 + (most > 0 ? 3 * (metrics.loads[i] / most) : 0), metrics.loads[i]);
  }
  return text + "}\n";
}

std::string simgrid_text(int nodes, const NetworkMetrics& metrics, LinkSpeed link_speed) {
  std::string text = R"(<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <zone id="network" routing="Floyd">
)";
  for (int node = 0; node < nodes; ++node) {
    text += fmt::format("    <host id=\"rank-{}\" speed=\"1Gf\"/>\n", node);
  }
  for (const auto& [a, b] : metrics.links) {
    text += fmt::format(
        "    <link id=\"link-{}-{}\" bandwidth=\"{}Bps\" latency=\"{}s\" "
        "sharing_policy=\"SPLITDUPLEX\"/>\n",
        a, b, link_speed.bytes_a_second, link_speed.latency_seconds);
  }
  for (const auto& [a, b] : metrics.links) {
    text += fmt::format(
        "    <route src=\"rank-{0}\" dst=\"rank-{1}\">"
        "<link_ctn id=\"link-{0}-{1}\" direction=\"UP\"/></route>\n",
        a, b);
  }
  return text + "  </zone>\n</platform>\n";
}

}  // namespace topology
