// All that one job has on this rank, from before its seeding until its result is taken.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <new>
#include <optional>
#include <rivno/balancer/plan.hpp>
#include <rivno/options.hpp>
#include <string>
#include <vector>

#include "checkpoint/run_checkpoint.hpp"
#include "slicer.hpp"
#include "stint.hpp"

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
  bool shares_experience = true;
  /// The digest of the task's data, and what compares another rank's with it. That may be empty.
  ByteView data;
  std::function<std::optional<Failure>(ByteView, int rank)> check_data;
  std::vector<PieceSampler*> samplers;
};

struct alignas(64) OpenJob final {
  /// `among_able` replaces the rank's seat, where some ranks compute nothing.
  OpenJob(JobId id, Work& work, JobOrder its_order, JobShape its_shape, Experience& its_experience,
          Switchboard& switchboard, Timesheets& timesheets, const Seat& seat,
          std::optional<Seat> among_able, std::unique_ptr<Freight> its_freight)
      : order(std::move(its_order)),
        shape(std::move(its_shape)),
        experience(its_experience),
        own_seat(std::move(among_able)),
        freight(std::move(its_freight)),
        pool(work, shape, switchboard.worker_bell()),
        exchange(switchboard, id, own_seat ? *own_seat : seat, shape.supply, work, pool),
        shop{work, pool, exchange, shape, experience, timesheets},
        scribe(work),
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
  Experience& experience;
  const std::optional<Seat> own_seat;
  /// Null for a job without data.
  const std::unique_ptr<Freight> freight;
  Pool pool;
  Exchange exchange;
  Workshop shop;
  WorkScribe scribe;
  /// Null for a job of which no snapshots are taken.
  std::unique_ptr<Desks> desks;
  /// Null unless the program is observed.
  std::unique_ptr<JobNotes> notes;
  /// One for each worker in a job that runs alone, and otherwise none: a worker then opens a lane
  /// only if it gets any work.
  std::vector<Executor> executors;
  /// Rank 0's stream, where worker 0 is the calling thread and so consumes it.
  RowStream* stream = nullptr;
  std::vector<WorkerRecord> workers;

 private:
  static inline std::atomic<void*> spare = nullptr;
};

}  // namespace rivno::detail
