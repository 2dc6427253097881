// Takes jobs through their lives on this rank: opening, seeding, working and taking the result.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "job.hpp"
#include "thread_roles.hpp"
#include "worker.hpp"

namespace rivno::detail {

struct JobResult {
  Opaque result;
  /// Of every rank, on rank 0.
  std::vector<RankRecord> records;
  std::vector<WorkerRecord> workers;
};

class JobRunner {
 public:
  /// `profiler` is null unless the program is observed.
  JobRunner(std::unique_ptr<Transport> transport, std::unique_ptr<Transport> for_data,
            const Options& options, Placement placement, int rank, Profiler* profiler);

  /// The job will start from `history`, and add to it.
  std::unique_ptr<Job> open(JobId id, Work& work, JobOrder order, RunHistory& history);

  /// Returns when the job has ended. No other may be open, and it has workers of its own.
  void run_alone(Job& job);
  /// Leaves the job to the workers of a shift. `on_end` may be called before this returns, on any
  /// thread, and must not wait for anything.
  void launch(Job& job, std::function<void()> on_end);
  /// For a batch's leader: runs the workers until the shift ends, or under `serial` until `pause`.
  void work_shift(const std::function<bool()>& pause);

  /// Of a job that has ended. Throws Failure on every rank or on none.
  static JobResult take_result(Job& job);

  [[nodiscard]] const Placement& placement() const { return placement_; }
  [[nodiscard]] int rank() const { return topology_.rank; }
  ProgressEngine& progress_engine() { return progress_engine_; }
  ReadyQueue& ready() { return ready_; }
  ThreadRoles& threads() { return threads_; }
  TimeCounters& counters() { return counters_; }
  DataService& data() { return data_; }

 private:
  [[nodiscard]] JobShape shape_of(const Work& work, const JobOrder& order) const;
  void lead(Job& job);
  void observe(Job& job);
  void seed(Job& job);
  Worker worker(int index, bool polls) {
    return {ready_, progress_engine_, counters_[index], index, polls, threads_.spin_seconds()};
  }

  const Options& options_;
  Placement placement_;
  RankTopology topology_;
  Profiler* profiler_;
  TimeCounters counters_;
  ProgressEngine progress_engine_;
  ReadyQueue ready_;
  DataService data_;
  /// Under `serial`, the calling thread's worker between its calls.
  std::optional<Worker> paused_;
  ThreadRoles threads_;
};

}  // namespace rivno::detail
