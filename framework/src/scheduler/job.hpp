// The state of one job on this rank, from its start until its result is taken.
#pragma once

#include <exception>
#include <memory>
#include <optional>

#include "balancer/pool/pool.hpp"
#include "gate.hpp"
#include "job_channel.hpp"
#include "job_spec.hpp"
#include "nested_threads.hpp"
#include "safepoints.hpp"

namespace rivno::detail {

class RowStream;
class Scheduler;

/// Written by its worker alone, and read once that has left the job.
struct WorkerRecord {
  double busy_seconds = 0;
  double io_wait_seconds = 0;
  std::uint64_t pieces = 0;
  double worst_item_seconds = 0;
  double longest_slice_seconds = 0;
  // How much of that its reports have covered.
  double reported_seconds = 0;
  std::uint64_t reported_items = 0;
  std::uint64_t reported_pieces = 0;
  Opaque tally;
  /// The job is decided by the time a tally is taken, so the job that sums them must throw this.
  std::exception_ptr tally_error;
  /// Keeps the next worker's off this one's cache lines. It is cheaper to allocate than alignment.
  std::array<char, 64> padding;
};

struct JobResult {
  Opaque result;
  /// Of every rank, on rank 0.
  std::vector<RankRecord> records;
  /// These two stand in for those where `JobShape::ends_with_outcome`.
  std::vector<WorkerReport> reports;
  std::vector<double> workers_of_ranks;
  std::vector<WorkerRecord> workers;
  /// The same on every rank: some may have failed to load the result, and must tell the others.
  bool is_in_doubt = false;
  /// Why this rank has no result.
  std::optional<Failure> load_failure{};
};

struct Job final : Pool::Host {
  Job(Scheduler& its_scheduler, Work& its_work, JobSpec its_spec);

  // The last one's memory is kept, since a large aligned block costs a tenth of the shortest run.
  static void* operator new(std::size_t bytes, std::align_val_t alignment);
  static void operator delete(void* memory, std::align_val_t alignment);

  /// Hands the job to the workers, or fails it. It may have ended by the time that this returns.
  void start();
  /// Once it has ended. Throws Failure on every rank or on none.
  JobResult take_result();

  /// On the calling thread: passes finished rows to the sink. True if there were any.
  bool consume_rows();
  /// Gives the protocol this rank's part of a snapshot, with that witness.
  void give_snapshot(Bytes witness);

  // For the channel.
  /// On rank 0, from the samples of all ranks.
  [[nodiscard]] TuningHints tuning_hints(CostSamples samples) const;
  /// Once the workers have left. It empties their time counters.
  RankRecord record();
  /// On that worker's thread.
  WorkerReport report(int worker, double now);

  [[nodiscard]] double now() const override { return now_seconds(); }
  void wake_workers() override;
  [[nodiscard]] Flow flow() const override;
  [[nodiscard]] std::uint64_t place_in_stream(const Piece& piece) const override;

  Scheduler& scheduler;
  Work& work;
  JobSpec spec;
  const int cores_per_worker;
  const OpenBlasLimit blas_limit{cores_per_worker};
  /// Null but on rank 0 of a `map` or a `transform`.
  RowStream* const stream;
  /// It replaces the rank's, where some ranks compute nothing.
  const std::optional<RankTopology> own_topology;
  const std::shared_ptr<Gate> gate = std::make_shared<Gate>();
  Pool pool;
  JobChannel channel;
  /// Empty unless snapshots are taken.
  std::optional<Safepoints> safepoints;
  std::vector<WorkerRecord> workers;
  /// All that is to be computed, or this rank's part where each has its own; 0 without sizes.
  std::uint64_t items = 0;
  /// Those that a checkpoint had finished, which are not among them.
  std::uint64_t restored_items = 0;
};

}  // namespace rivno::detail
