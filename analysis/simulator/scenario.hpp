// What a simulation is asked, and what it answers.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "balancer/policy/plan.hpp"
#include "balancer/protocol/message.hpp"
#include "synthetic/profile.hpp"

namespace simulator {

namespace balancer = rivno::detail;

inline constexpr int most_ranks = 131072;
/// SimGrid takes minutes to build a larger network. Beyond it there is only a fat tree with no
/// contention for links.
inline constexpr int most_simgrid_ranks = 16384;

/// What a rank's core spends on other things than the work itself.
struct Costs {
  /// At each end.
  double message_seconds = 1e-6;
  double poll_seconds = 0.2e-6;
  double piece_seconds = 0.2e-6;
  /// For each piece of the pre-split, and for each merge of two partial results.
  double split_seconds = 0.1e-6;
  /// What the worker loses each time the progress thread wakes.
  double wake_seconds = 3e-6;
  /// How much later than asked a nap ends. Linux's timer slack alone is 50 microseconds.
  double oversleep_seconds = 55e-6;
};

struct NetworkPlan {
  /// fat-tree or torus, unless there is a platform file.
  std::string kind = "fat-tree";
  std::string platform_file;
  /// What `all-topo` is told of the network, if anything.
  std::string topology_file;
  /// Empty to leave it to the network.
  std::vector<int> hierarchy;
  /// Paid by every message, on top of its route's.
  double latency_seconds = 3e-6;
  double link_latency_seconds = 0.1e-6;
  double link_bytes_a_second = 12.5e9;
  /// Shorter messages do not contend for links.
  std::int64_t flow_bytes = 16384;
};

/// The items' input, and how it travels.
struct DataPlan {
  /// The mean; 0 for a job without data.
  std::uint64_t item_bytes = 0;
  /// A rank that holds it all and computes nothing; -1 where each rank holds a block.
  std::int64_t holder = -1;
  rivno::Transfer transfer = rivno::Transfer::deferred;
  rivno::TransferEstimate estimate = rivno::TransferEstimate::linear;
  std::uint64_t memory_bytes = std::uint64_t{1} << 30;
};

class Replay;

/// A real run, whose work is to be done again.
struct Recording {
  std::string program;
  std::string name;
  /// Of one such run.
  double seconds = 0;
  int ranks = 0;
  /// Where the simulation departs from it.
  std::vector<std::string> assumptions;
  std::shared_ptr<const Replay> costs;
};

struct Scenario {
  [[nodiscard]] bool has_data() const { return data.item_bytes > 0; }
  [[nodiscard]] int workers() const { return data.holder < 0 ? ranks : ranks - 1; }

  int ranks = 16;
  /// The run time with perfect balance and no overhead.
  double ideal_seconds = 1;
  /// A UTS tree; where it is empty, `items` that cost as `spread` says.
  std::string tree;
  std::int64_t items = 0;
  synthetic::Spread spread;
  /// In place of the spread. Its work is fixed, so slow ranks make the ideal time longer.
  std::optional<Recording> recording;
  std::vector<std::int64_t> slow_ranks;
  double slowdown = 10;
  balancer::Plan plan;
  rivno::Grain grain;
  DataPlan data;
  NetworkPlan network;
  Costs costs;
};

/// A job's result: `count` is of items or of nodes.
struct Counts {
  std::uint64_t count = 0;
  std::uint64_t leaves = 0;
  std::uint64_t depth = 0;
  double nominal_seconds = 0;
  std::int64_t first_item = 0;
};

struct TimedPiece {
  double seconds = 0;
  /// 0 and 1 for a node of a tree.
  std::int64_t first_item = 0;
  std::int64_t items = 1;
};

/// What a rank logs for a report, besides its record.
struct RankLog {
  double communication_seconds = 0;
  double idle_seconds = 0;
  /// When its worker stopped.
  double closed_at = 0;
  std::uint64_t received_messages = 0;
  std::uint64_t received_bytes = 0;
  std::map<int, std::uint64_t> loans_by_lender;
  std::uint64_t completions = 0;
  /// The link's running figure for the error of its predictions, summed over those.
  double transfer_error = 0;
  /// Longest first.
  std::vector<TimedPiece> longest;
};

struct Outcome {
  Counts counts;
  double seconds = 0;
  std::vector<balancer::RankRecord> records;
  std::uint64_t remote_messages = 0;
  /// The links that the balancer's messages crossed.
  std::uint64_t message_hops = 0;
  /// What rank 0 spent on the initial partition.
  double startup_seconds = 0;
  double ideal_seconds = 0;
  std::vector<RankLog> logs{};
  /// The cost of the split tree's equal ranges at speed 1. A tree has none.
  std::vector<double> cost_profile{};
};

/// What would fail a real run too.
struct FailedRun : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Once in a process, since SimGrid has one engine.
Outcome simulate(const Scenario& scenario);

}  // namespace simulator
