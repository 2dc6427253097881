#include "traffic.hpp"

#include <fmt/format.h>

#include "trace.hpp"

namespace flows {

void add_kinds_flag(cli::CommandLine& line, Kinds& kinds) {
  const auto set = [&kinds](const std::string& name) {
    kinds = name == "point-to-point" ? Kinds::point_to_point
            : name == "collective"   ? Kinds::collective
                                     : Kinds::all;
    return kinds != Kinds::all || name == "all";
  };
  line.custom_flag("kinds", "NAME", set, "all, point-to-point, collective",
                   "which of a trace's traffic counts, by default all");
}

Traffic read_traffic(const std::string& path, Kinds kinds) {
  const Trace trace = read_trace(path, kinds);
  // A small file can stand for very many pairs.
  constexpr std::int64_t most_pairs = std::int64_t{8192} * 8192;
  std::int64_t pairs = 0;
  for (const Sender& sender : trace.ranks) {
    for (const ReceiverRange& range : row_of(sender)) pairs += range.last - range.first + 1;
  }
  if (pairs > most_pairs) {
    throw cli::UsageError(fmt::format(
        "cannot use '{}': {} pairs talk, and the limit is {}; try --kinds=point-to-point", path,
        pairs, most_pairs));
  }
  Traffic traffic{static_cast<int>(trace.ranks.size()), {}};
  traffic.flows.reserve(pairs);
  for (int from = 0; from < traffic.nodes; ++from) {
    for (const ReceiverRange& range : row_of(trace.ranks[from])) {
      for (int to = range.first; to <= range.last; ++to) {
        if (to != from && range.bytes > 0) traffic.flows.push_back({from, to, range.bytes});
      }
    }
  }
  return traffic;
}

}  // namespace flows
