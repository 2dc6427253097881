// From traffic to the network that suits it. See docs/topology.md.
#pragma once

#include <cstdint>
#include <vector>

#include "demand.hpp"
#include "standards.hpp"

namespace topology {

struct Request {
  int degree = 0;
  /// How many nodes or links may fail.
  int tolerate = 0;
  std::uint64_t seed = 1;
  /// Of CPU time. With 0 there is no local search.
  double seconds = 0;
};

struct Synthesis {
  Graph graph;
  Graph greedy;
  std::vector<Standard> standards;
  /// The clock cut the search short, so the seed may give another graph next time.
  bool was_cut_short;
  double seconds;
};

double usual_seconds(int nodes);

/// Throws `cli::UsageError` with the reason where no graph can meet the request, or it is too
/// large.
void check_request(int nodes, const Request& request);

/// The graph is verified to meet the request, and costs no more than any standard that fits.
Synthesis synthesise(const Demand& demand, const Request& request);

}  // namespace topology
