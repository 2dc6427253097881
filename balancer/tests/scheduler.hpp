// Runs the real protocol on made-up ranks and a hostile network, all from one seed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "balancer/policy/plan.hpp"
#include "balancer/policy/victims.hpp"
#include "balancer/protocol/admission_queue.hpp"
#include "model_problem.hpp"

namespace rivno::detail {

struct Scenario {
  std::uint64_t seed = 0;
  int ranks = 1;
  Plan plan;
  ModelProblem::Cuts cuts = ModelProblem::Cuts::halves;
  bool sized = true;
  MergeMode mode = MergeMode::ordered;
  std::uint64_t items = 0;
  int jobs = 1;
  /// Above 0, the jobs are a batch with random dependencies, and this is the admission queue's
  /// room.
  std::size_t room = 0;
  /// Slow and stalled ranks, ranks with GPUs, and messages that overtake any others, even from the
  /// same sender.
  bool hostile = true;
  /// Every message takes this much longer.
  double latency_seconds = 0;
  /// Where there are any, thieves go by them.
  Links links;
  /// Some ranks fail in the first job.
  bool with_failures = false;
  /// This rank leaves before the last job.
  std::optional<int> leaver;
  /// Above 0, the jobs are short runs of that length, and start from shares where they can.
  double short_seconds = 0;
  /// Rank 0 asks for one snapshot after another.
  bool takes_snapshots = false;
  /// Where it is not null, the jobs go on from it.
  const Snapshot* resumes = nullptr;
};

struct Transcript {
  struct JobEnd {
    std::vector<int> visits;
    std::optional<Trace> result;
    /// For each rank that saw the job end: its failure's text, or nothing.
    std::vector<std::optional<std::string>> endings;
    std::size_t records = 0;
    /// The jobs that it depends on.
    std::vector<CallId> after;
    Admission admission_mode = Admission::alone;
  };

  std::vector<JobEnd> jobs;
  std::vector<Snapshot> snapshots;
  /// False when the ranks were still at it after far more steps than they could need.
  bool ended = false;
  /// Partial results in a merge table, and loans or partial results in the network, when a job that
  /// succeeded was over.
  std::size_t stranded = 0;
  /// Still in an unexpected queue at the end.
  bool messages_left = false;
  /// The most jobs that any rank had open at once.
  std::size_t most_open = 0;
  /// Jobs that a rank started before one that they depend on had ended there, or beside a job that
  /// they must not overlap.
  std::size_t untimely = 0;
  std::uint64_t messages = 0;
  /// Requests from ranks that still had work.
  std::uint64_t requests_ahead = 0;
  /// The most ranks that sent messages to any one rank.
  std::size_t most_senders = 0;
  /// Failures and parts of snapshots that went to another rank than the sender's parent.
  std::size_t off_the_tree = 0;
  double seconds = 0;
};

Transcript play(const Scenario& scenario);

}  // namespace rivno::detail
