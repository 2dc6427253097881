#include "flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "balancer/policy/choice_text.hpp"
#include "simulator/workload.hpp"
#include "synthetic/sizes.hpp"
#include "what_if.hpp"

namespace simulator {
namespace {

constexpr std::int64_t usual_items_a_rank = 10'000;
// The time to simulate follows the work: up to 20,000 slices for each second of a rank.
constexpr double most_serial_seconds = 1'000'000;

template <class T, class Parse>
auto parsed_into(T& field, Parse parse) {
  return [&field, parse](const std::string& text) {
    const auto value = parse(text);
    if (value) field = static_cast<T>(*value);
    return value.has_value();
  };
}

template <class Enum, std::size_t N>
void add_choice(cli::CommandLine& line, const std::string& name, Enum& field,
                const std::array<std::string_view, N>& names, const std::string& help) {
  const auto parse = [&names](std::string_view text) { return balancer::parse_name(text, names); };
  line.custom_flag(name, "NAME", parsed_into(field, parse),
                   fmt::format("{}", fmt::join(names, ", ")), help);
}

void add_work_flags(cli::CommandLine& line, Scenario& scenario) {
  line.flag("seconds", scenario.ideal_seconds, {1e-6, 3600}, "the ideal run time");
  line.flag("items", scenario.items, {1, 1'000'000'000'000}, "how many (default 10000 a rank)");
  scenario.spread.add_flags(line);
  line.flag("tree", scenario.tree, tree_names(), "a UTS tree in place of items");
  line.flag("slow-ranks", scenario.slow_ranks, {0, most_ranks - 1}, "the slow ranks");
  line.flag("slowdown", scenario.slowdown, {1, 1000}, "how many times slower they are");
}

void add_balancer_flags(cli::CommandLine& line, Scenario& scenario) {
  balancer::Plan& plan = scenario.plan;
  add_choice(line, "balance", plan.balance, balancer::balance_names, "who gives work");
  add_choice(line, "presplit", plan.presplit, balancer::presplit_names,
             "how the problem is first cut");
  const auto parse_pieces = [](std::string_view text) {
    return balancer::parse_count_or_auto(text, balancer::most_pieces);
  };
  line.custom_flag("pieces", "N", parsed_into(plan.pieces, parse_pieces),
                   fmt::format("auto, or 1 to {}", balancer::most_pieces),
                   "pieces a rank in the pre-split");
  add_choice(line, "distribute", plan.distribute, balancer::distribute_names, "how they are dealt");
  line.custom_flag("grain", "N", parsed_into(scenario.grain, balancer::parse_grain),
                   "auto, compute, guided, factoring, or a number of items from 1",
                   "most items in a piece");
}

void add_data_flags(cli::CommandLine& line, DataPlan& plan) {
  line.custom_flag("item-bytes", "MEAN", parsed_into(plan.item_bytes, balancer::parse_bytes),
                   "a size such as 2M", synthetic::Sizes::flag_help);
  line.flag("data-on", plan.holder, {0, most_ranks - 1},
            "a rank that holds all the data and computes nothing");
  add_choice(line, "transfer", plan.transfer, balancer::transfer_names,
             "when a piece's data starts to move");
  add_choice(line, "transfer-estimate", plan.estimate, balancer::estimate_names,
             "how its time is predicted");
  const auto parse_memory = [](std::string_view text) {
    const auto bytes = balancer::parse_bytes(text);
    return bytes >= balancer::least_transfer_bytes ? bytes : std::nullopt;
  };
  line.custom_flag("transfer-memory", "SIZE", parsed_into(plan.memory_bytes, parse_memory),
                   "1G, or any size from 4K", "the most for its buffers on a rank");
}

void add_network_flags(cli::CommandLine& line, NetworkPlan& plan) {
  line.flag("network", plan.kind, {"fat-tree", "torus"}, "the network");
  line.flag("platform", plan.platform_file, {}, "a SimGrid platform in its place, a rank a core");
  line.flag("topology", plan.topology_file, {}, "a net.json or a topology.conf, for all-topo");
  line.custom_flag("hierarchy", "GxHxR", parsed_into(plan.hierarchy, balancer::parse_hierarchy),
                   "counts from the widest level down to ranks, such as 4x8x16",
                   "the tree's levels or the torus's sides");
  line.flag("latency", plan.latency_seconds, {0, 1},
            "seconds that a message takes on top of its route; 0 with --platform");
  line.flag("link-latency", plan.link_latency_seconds, {0, 1}, "seconds for each link");
  line.flag("bandwidth", plan.link_bytes_a_second, {1e4, 1e15}, "bytes a second of each link");
  line.flag("flow-bytes", plan.flow_bytes, {0, INT64_MAX}, "messages this long contend for links");
}

void add_cost_flags(cli::CommandLine& line, Costs& costs) {
  line.flag("message-seconds", costs.message_seconds, {0, 1e-2}, "CPU a message, at each end");
  line.flag("poll-seconds", costs.poll_seconds, {0, 1e-4}, "CPU to look for messages");
  line.flag("piece-seconds", costs.piece_seconds, {0, 1e-2}, "CPU a piece, besides its items");
  line.flag("split-seconds", costs.split_seconds, {0, 1e-2}, "CPU a pre-split piece, or a merge");
  line.flag("wake-seconds", costs.wake_seconds, {0, 1e-4},
            "CPU each time the progress thread wakes");
  line.flag("oversleep-seconds", costs.oversleep_seconds, {0, 1e-2}, "how late a nap ends");
}

void refuse_pairs(const cli::CommandLine& line, const std::string& flag,
                  const std::vector<std::string>& others) {
  for (const std::string& other : others) {
    if (line.given(flag) && line.given(other)) {
      throw cli::UsageError(fmt::format("--{} has no meaning with --{}", other, flag));
    }
  }
}

void check_data(const Scenario& scenario) {
  const DataPlan& data = scenario.data;
  const double bytes = double(scenario.items) * double(data.item_bytes);
  if (bytes > synthetic::Sizes::most_bytes) {
    throw cli::UsageError("--items times --item-bytes is past the limit of 2^50 bytes");
  }
  if (data.holder < 0) return;
  if (!scenario.has_data()) throw cli::UsageError("--data-on needs --item-bytes");
  if (data.holder >= scenario.ranks) {
    throw cli::UsageError(
        fmt::format("--data-on is {}, and the last rank is {}", data.holder, scenario.ranks - 1));
  }
  if (scenario.workers() == 0) throw cli::UsageError("--data-on leaves no rank to compute");
  // Ranks that wait for the holder's one link take time to simulate too.
  const double seconds = bytes / scenario.network.link_bytes_a_second;
  if (scenario.ranks * seconds > most_serial_seconds) {
    throw cli::UsageError(
        fmt::format("the data takes {:.3g} s at this --bandwidth; the limit is {} over --ranks",
                    seconds, most_serial_seconds));
  }
}

void check_limits(const Scenario& scenario) {
  const auto reason =
      balancer::objection(scenario.plan, scenario.network.hierarchy, scenario.ranks);
  if (reason) throw cli::UsageError(*reason);
  for (const std::int64_t rank : scenario.slow_ranks) {
    if (rank < scenario.ranks) continue;
    throw cli::UsageError(
        fmt::format("--slow-ranks has {}, and the last rank is {}", rank, scenario.ranks - 1));
  }
  if (scenario.ranks * scenario.ideal_seconds > most_serial_seconds) {
    throw cli::UsageError(
        fmt::format("{} is {}; the limit is {}",
                    scenario.recording ? "the recorded work in seconds" : "--ranks times --seconds",
                    scenario.ranks * scenario.ideal_seconds, most_serial_seconds));
  }
  const NetworkPlan& network = scenario.network;
  if (scenario.ranks > most_simgrid_ranks &&
      (scenario.has_data() || network.kind == "torus" || !network.platform_file.empty() ||
       !network.topology_file.empty())) {
    throw cli::UsageError(fmt::format(
        "with --item-bytes, --network=torus, --platform or --topology, the limit is {} ranks",
        most_simgrid_ranks));
  }
  const bool fixed = scenario.grain.rule == rivno::Grain::Rule::fixed;
  if (fixed && double(scenario.items) / double(scenario.grain.items) > 1e9) {
    throw cli::UsageError("--items over --grain is past the limit of 1e9 pieces");
  }
}

}  // namespace

Scenario read_scenario(cli::CommandLine& line, const std::vector<std::string>& arguments,
                       Paths& paths) {
  Scenario scenario;
  std::int64_t ranks = scenario.ranks;
  line.flag("ranks", ranks, {1, most_ranks}, "how many");
  line.flag("from", paths.recording, {}, "a real run's --report, whose work and settings it takes");
  std::string run_name;
  const auto any_text = [](const std::string& text) { return std::optional(text); };
  line.custom_flag("run", "NAME", parsed_into(run_name, any_text), "by default the longest",
                   "which run of that report");
  line.flag("report", paths.report, {}, "write a report, for rivno report");
  add_work_flags(line, scenario);
  add_balancer_flags(line, scenario);
  add_data_flags(line, scenario.data);
  add_network_flags(line, scenario.network);
  add_cost_flags(line, scenario.costs);
  line.parse(arguments);

  refuse_pairs(line, "tree", {"items", "shape", "sigma", "alpha", "cap", "item-bytes", "data-on"});
  refuse_pairs(line, "platform", {"network", "link-latency", "bandwidth"});
  refuse_pairs(line, "from", {"tree", "seconds", "items", "shape", "sigma", "alpha", "cap"});
  if (line.given("run") && !line.given("from")) throw cli::UsageError("--run needs --from");
  scenario.ranks = static_cast<int>(ranks);
  if (!line.given("items")) scenario.items = usual_items_a_rank * ranks;
  if (line.given("platform") && !line.given("latency")) scenario.network.latency_seconds = 0;
  if (line.given("from") && !line.given("help")) {
    take_recording(paths.recording, line.given("run") ? &run_name : nullptr, line, scenario);
  }
  check_limits(scenario);
  check_data(scenario);
  return scenario;
}

}  // namespace simulator
