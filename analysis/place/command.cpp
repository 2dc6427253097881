#include "command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "files.hpp"
#include "hosts.hpp"
#include "placement.hpp"

namespace place {
namespace {

constexpr const char* introduction = R"(Usage: rivno place FLOWS --hosts=HOSTS [FLAGS]

Puts ranks on a cluster's hosts so that the least traffic crosses between hosts. The host file has a
line for each rank, in order. Without -o it is printed.

Example:
  rivno place flows.json --hosts=ash:8,elm:8 -o hosts.txt
  mpirun -f hosts.txt -n 16 ./solver

)";

}  // namespace

std::string command(const std::vector<std::string>& arguments) {
  std::string path;
  std::string hosts_text;
  std::string output;
  std::int64_t seed = 1;
  flows::Kinds kinds = flows::Kinds::all;
  cli::CommandLine line;
  line.argument("FLOWS", path, "a trace, or a CSV matrix with senders as rows");
  line.custom_flag(
      "hosts", "HOSTS", [&](const std::string& text) { return !(hosts_text = text).empty(); },
      "such as 4, ash,elm, ash:16,elm:8 or a file",
      "how many, their names and slots, or a host file");
  line.flag("output,o", output, {}, "write the host file");
  flows::add_kinds_flag(line, kinds);
  line.flag("seed", seed, {0, 1'000'000'000}, "of the search");
  line.parse(arguments);
  if (line.given("help")) return introduction + line.help();
  if (!line.given("hosts")) throw cli::UsageError("--hosts is needed; see --help");

  const Graph graph = graph_of(flows::read_traffic(path, kinds));
  const Hosts hosts = parse_hosts(hosts_text, graph.size());
  files::check_outputs({output}, {path, hosts.file});
  const Labels placement = best_placement(graph, hosts.slots, seed);
  std::string host_file;
  for (const int host : placement) host_file += hosts.names[host] + '\n';
  if (line.given("output")) files::write_whole(output, host_file);

  const double total = cut_of(graph, in_blocks(graph.size(), std::vector(graph.size(), 1)));
  const double cut = cut_of(graph, placement);
  const double block_cut = cut_of(graph, in_blocks(graph.size(), hosts.slots));
  if (line.given("json")) {
    return fmt::format(R"({{"hosts":["{}"],"placement":[{}],"cut":{},"block_cut":{},"total":{}}})"
                       "\n",
                       fmt::join(hosts.names, R"(",")"), fmt::join(placement, ","), cut, block_cut,
                       total);
  }
  if (!line.given("output")) return host_file;
  const auto share = [&](double bytes) {
    return fmt::format("{:.15g} bytes, {:.1f}% of all", bytes, total > 0 ? 100 * bytes / total : 0);
  };
  return fmt::format("ranks: {}\nhosts: {}\nbetween hosts: {}\nwith ranks in order: {}\n",
                     graph.size(), hosts.names.size(), share(cut), share(block_cut));
}

}  // namespace place
