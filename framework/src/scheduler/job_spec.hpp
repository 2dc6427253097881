// The description of a job: all that is settled before it starts.
#pragma once

#include <functional>
#include <list>
#include <optional>
#include <rivno/options.hpp>
#include <string>

#include "balancer/pool/job_shape.hpp"
#include "gpu.hpp"
#include "hooks.hpp"
#include "run_history.hpp"

namespace rivno::detail {

/// The job fills in its shape, all but the grain, from the rest.
struct JobSpec : JobShape {
  JobId id = 0;
  Plan plan;
  Transfer transfer = Transfer::deferred;

  /// Of every rank, in CPU threads, for the initial partition. A rank with 0 computes nothing.
  std::vector<double> capacities;
  /// This rank's executors.
  int threads = 1;
  std::list<Gpu> gpus;
  /// What the ranks use between them; never `automatic`.
  Backend backend = Backend::tbb;
  /// Set where there was a GPU to choose.
  std::optional<Devices> devices;
  /// Why this rank cannot take part, which fails the job on all.
  std::optional<std::string> refusal;

  /// No other job is open on this rank while this one is.
  bool is_alone = true;
  /// The CPU threads whose time goes into its record: none unless it is part of a run.
  int timed_threads = 0;
  /// On rank 0: when it is cut short.
  std::optional<Deadline> deadline;
  /// It has a time limit or may be checkpointed, on any rank.
  bool may_be_interrupted = false;
  /// Busy workers poll even where there is no other rank to answer.
  bool needs_polling = false;
  /// The job starts from it, and adds to it.
  RunHistory* history = nullptr;
  /// Every rank has the same history, so that they can start from its layout.
  bool shares_history = false;
  /// A hook reads the workers' time counters, or adds to the rank's record.
  bool is_profiled = false;
  /// Null for a job of which no snapshots are taken.
  const Serializer* serializer = nullptr;
  std::vector<JobHook*> hooks;
  /// The job has ended on this rank, and may be destroyed at once. It is called on any thread,
  /// under the progress engine's lock.
  std::function<void()> on_end;
};

}  // namespace rivno::detail
