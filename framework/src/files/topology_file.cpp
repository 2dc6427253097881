#include "topology_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

namespace rivno::detail {
namespace {

using nlohmann::json;

// In blocks, since it may be a pipe, or have no end.
std::string topology_text(const std::string& path) {
  constexpr std::size_t most_bytes = 64 << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, 4096> block{}; file;) {
    text.append(block.data(), file.read(block.data(), block.size()).gcount());
    if (text.size() > most_bytes) throw BadTopology("it is over the limit of 64 MiB");
  }
  if (!file.eof()) throw BadTopology(std::strerror(errno));
  return text;
}

json network_object(std::string_view text) {
  json network;
  try {
    network = json::parse(text, nullptr, true, true);
  } catch (const json::exception& error) {
    const std::string_view cause = error.what();
    const std::size_t begin = cause.find(' ') + 1;
    throw BadTopology("it is not valid JSON: " +
                      std::string(cause.substr(begin, cause.find("; last read") - begin)));
  }
  if (network.contains("format") && network["format"] != network_format) {
    throw BadTopology(std::string("its format is not ") + network_format +
                      ", which `rivno topology` writes");
  }
  if (network.contains("version") && network["version"] != network_version) {
    throw BadTopology("its version is not " + std::to_string(network_version) +
                      ", the only one that this Rivno reads");
  }
  if (!network.contains("nodes") || !network["nodes"].is_number() || !network.contains("links") ||
      !network["links"].is_array()) {
    throw BadTopology(
        R"(it needs a count and pairs, as in {"nodes": 3, "links": [[0, 1], [1, 2]]})");
  }
  return network;
}

Links parse_links(std::string_view text, int ranks) {
  const json network = network_object(text);
  if (network["nodes"] != ranks) {
    throw BadTopology("it has " + network["nodes"].dump() + " nodes, but the job has " +
                      std::to_string(ranks) + (ranks == 1 ? " rank" : " ranks"));
  }
  const auto is_rank = [&](const json& end) {
    const double value = end.is_number() ? end.get<double>() : -1;
    return value >= 0 && value < ranks && value == std::floor(value);
  };
  Links links(ranks);
  int count = 0;
  for (const json& link : network["links"]) {
    ++count;
    if (!link.is_array() || link.size() != 2 || !is_rank(link[0]) || !is_rank(link[1]) ||
        link[0] == link[1]) {
      throw BadTopology("link number " + std::to_string(count) +
                        " is not a pair of different ranks from 0 to " + std::to_string(ranks - 1));
    }
    links[link[0].get<int>()].push_back(link[1].get<int>());
    links[link[1].get<int>()].push_back(link[0].get<int>());
  }
  for (std::vector<int>& own : links) {
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
  }
  std::vector<bool> reached(ranks);
  for (const int rank : tour(links, 0)) reached[rank] = true;
  if (const auto apart = std::find(reached.begin(), reached.end(), false); apart != reached.end()) {
    throw BadTopology("no path of links leads from rank 0 to rank " +
                      std::to_string(apart - reached.begin()));
  }
  return links;
}

}  // namespace

NetworkTopology parse_topology(std::string_view text, const std::vector<std::string>& hosts,
                               const std::vector<std::string>& nodes) {
  if (text.find('\0') != std::string_view::npos) {
    throw BadTopology("it is not ASCII or UTF-8 text; unpack it, or save it as UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) throw BadTopology("it is empty");
  if (std::string_view("{[/").find(text[first]) == std::string_view::npos) {
    return {{}, parse_slurm_conf(text, hosts, nodes)};
  }
  return {parse_links(text, static_cast<int>(hosts.size())), {}};
}

NetworkTopology read_topology(const std::string& path, const std::vector<std::string>& hosts,
                              const std::vector<std::string>& nodes) {
  try {
    return parse_topology(topology_text(path), hosts, nodes);
  } catch (const BadTopology& error) {
    throw BadTopology("cannot use the topology file '" + path + "': " + error.what());
  }
}

}  // namespace rivno::detail
