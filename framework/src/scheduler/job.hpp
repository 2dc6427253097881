// All that one job has on this rank, from before its seeding until its result is taken.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <new>
#include <optional>
#include <rivno/options.hpp>
#include <string>
#include <vector>

#include "balancer/policy/plan.hpp"
#include "checkpoint/run_checkpoint.hpp"
#include "slicer.hpp"
#include "worker_job.hpp"

namespace rivno::detail {

/// What is settled about a job before it starts.
struct JobOrder {
  Plan plan;
  /// Of every rank, in CPU threads, for the first distribution. A rank with 0 computes nothing.
  std::vector<double> capacities;
  /// This rank's executors.
  int threads = 1;
  std::list<Gpu> gpus;
  /// The CPU threads whose time goes into its record: none unless it is part of a run.
  int timed_threads = 0;
  /// What the ranks use between them; never `automatic`.
  Backend backend = Backend::tbb;
  /// Why this rank cannot take part, which fails the job on all.
  std::optional<std::string> refusal;
  /// Null where it is off.
  Progress* progress = nullptr;
  /// Empty for a job that is not a run's own.
  std::string name;
  /// On rank 0: when it is cut short.
  std::optional<Deadline> deadline;
  /// Null for a job that is not saved.
  RunCheckpoint* log = nullptr;
  /// Every rank has the same experience of it, so that they can start from its layout.
  bool shares_history = true;
  /// The digest of the task's data, and what compares another rank's with it. That may be empty.
  ByteView data;
  std::function<std::optional<Failure>(ByteView, int rank)> check_data;
  std::vector<PieceSampler*> samplers;
};

struct alignas(64) Job final {
  /// `among_able` replaces the rank's seat, where some ranks compute nothing.
  Job(JobId id, Work& work, JobOrder its_order, JobShape its_shape, RunHistory& its_history,
      ProgressEngine& progress_engine, TimeCounters& counters, const RankTopology& topology,
      std::optional<RankTopology> among_able, std::unique_ptr<JobTransfers> its_transfers)
      : order(std::move(its_order)),
        shape(std::move(its_shape)),
        history(its_history),
        own_topology(std::move(among_able)),
        transfers(std::move(its_transfers)),
        pool(work, shape, progress_engine.worker_event()),
        channel(progress_engine, id, own_topology ? *own_topology : topology, shape.steal_plan,
                work, pool),
        context{work, pool, channel, shape, history, counters},
        serializer(work),
        workers(shape.workers()) {}

  // The last one's memory is kept, since a large aligned block costs a tenth of the shortest run.
  static void* operator new(std::size_t bytes, std::align_val_t alignment) {
    void* const kept = spare.exchange(nullptr);
    return kept != nullptr ? kept : ::operator new(bytes, alignment);
  }
  static void operator delete(void* memory, std::align_val_t alignment) {
    ::operator delete(spare.exchange(memory), alignment);
  }

  JobOrder order;
  const JobShape shape;
  RunHistory& history;
  const std::optional<RankTopology> own_topology;
  /// Null for a job without data.
  const std::unique_ptr<JobTransfers> transfers;
  Pool pool;
  JobChannel channel;
  JobContext context;
  WorkSerializer serializer;
  /// Null for a job of which no snapshots are taken.
  std::unique_ptr<Safepoints> safepoints;
  /// Null unless the program is observed.
  std::unique_ptr<JobProfiler> profile;
  /// One for each worker in a job that runs alone, and otherwise none: a worker then opens an
  /// executor only if it gets any work.
  std::vector<WorkerDevice> devices;
  /// Rank 0's stream, where worker 0 is the calling thread and so consumes it.
  RowStream* stream = nullptr;
  std::vector<WorkerRecord> workers;

 private:
  static inline std::atomic<void*> spare = nullptr;
};

}  // namespace rivno::detail
