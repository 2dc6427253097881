#include "command.hpp"

#include "exports.hpp"
#include "files.hpp"
#include "summary.hpp"

namespace topology {
namespace {

constexpr const char* introduction = R"(Usage: rivno topology FLOWS --degree=D [FLAGS]

Finds a connected network, with at most D links a node, in which bytes times hops is least. It
compares that with a lower bound, and with the ring, torus and hypercube.

Example:
  rivno topology flows.json --degree=4 --tolerate=1 -o net.json --html=net.html

)";

}  // namespace

std::string command(const std::vector<std::string>& arguments) {
  std::string path;
  std::string output;
  std::string html;
  std::string dot;
  std::string platform;
  std::int64_t degree = 0;
  std::int64_t tolerate = 0;
  std::int64_t seed = 1;
  double seconds = -1;
  LinkSpeed link_speed;
  flows::Kinds kinds = flows::Kinds::all;
  cli::CommandLine line;
  line.argument("FLOWS", path, "a trace, or a CSV matrix with senders as rows");
  line.flag("degree", degree, {1, 1'000'000}, "the most links at a node");
  line.flag("tolerate", tolerate, {0, 1'000'000},
            "stay connected when this many nodes or links fail");
  flows::add_kinds_flag(line, kinds);
  line.flag("seconds", seconds, {0, 1e6},
            "the most CPU time for the search; 0 for none (default nodes / 32, from 2 to 60)");
  line.flag("seed", seed, {0, INT64_MAX}, "of the search");
  line.flag("output,o", output, {}, "write the network as JSON, for --topology");
  line.flag("html", html, {}, "draw it on a page");
  line.flag("dot", dot, {}, "write it for Graphviz");
  line.flag("platform", platform, {}, "write it as a SimGrid platform");
  line.flag("bandwidth", link_speed.bytes_a_second, {1e4, 1e15},
            "bytes a second of each link there");
  line.flag("link-latency", link_speed.latency_seconds, {0, 1}, "seconds for each link there");
  line.parse(arguments);
  if (line.given("help")) return introduction + line.help();
  if (!line.given("degree")) throw cli::UsageError("--degree is needed; see --help");
  if (output.ends_with(".html")) throw cli::UsageError("-o writes JSON; for a page, give --html");
  files::check_outputs({output, html, dot, platform}, {path});

  Request request{int(degree), int(tolerate), std::uint64_t(seed), seconds};
  const flows::Traffic traffic = flows::read_traffic(path, kinds);
  check_request(traffic.nodes, request);
  const Demand demand(traffic);
  if (!line.given("seconds")) request.seconds = usual_seconds(demand.nodes());
  const Synthesis synthesis = synthesise(demand, request);
  const Summary summary(demand, request, synthesis);

  const auto write = [&](const std::string& file, const auto& contents) {
    if (!file.empty()) files::write_whole(file, contents());
  };
  write(output, [&] { return summary.json(false); });
  write(html, [&] { return summary.page("A network for " + path); });
  write(dot, [&] { return graphviz_text(demand.nodes(), summary.metrics()); });
  write(platform, [&] { return simgrid_text(demand.nodes(), summary.metrics(), link_speed); });
  return line.given("json") ? summary.json(true) : summary.text();
}

}  // namespace topology
