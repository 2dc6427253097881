// Drives one job's protocol through the rank's progress engine.
#pragma once

#include <functional>
#include <optional>
#include <rivno/detail/work.hpp>

#include "balancer/core/worker_array.hpp"
#include "balancer/protocol/steal_budget.hpp"
#include "progress_engine.hpp"
#include "wire.hpp"

namespace rivno::detail {

struct Job;

/// Safe for all threads. The public members make no MPI call.
class JobChannel {
 public:
  /// `topology` may have fewer victims than the rank's.
  JobChannel(Job& job, ProgressEngine& engine, const RankTopology& topology);

  /// The pool is seeded. Until now the job's packets have waited.
  void start(std::vector<PartialResult> done);
  /// Fails the job, by default with the exception that is being handled. It need not have started.
  void fail();
  void fail(Failure failure);

  /// Takes what a worker has finished or merged, and what it saw there.
  void settle(int worker, std::vector<PartialResult> partials, CostSamples samples = {},
              const std::optional<WorkerReport>& report = {});
  std::optional<PendingMerge> take_merge();

  /// Calls `use` under the engine's lock, with the protocol's shared state up to date.
  void with_protocol(const std::function<void(JobProtocol&)>& use);
  /// Does nothing unless the protocol owes one. `record` gives all that lies outside the merge
  /// table.
  void give_snapshot(const std::function<RankSnapshot()>& record);

  struct Ending {
    JobOutcome outcome;
    // These two are set on rank 0, where they need not be unpacked.
    Opaque result;
    TuningHints hints;
    std::vector<RankRecord> records;
    std::vector<WorkerReport> reports;
  };
  /// Once the job has ended.
  Ending take_ending();

 private:
  friend class ProgressEngine;
  using Lock = ProgressEngine::Lock;

  /// A worker leaves its first range here without a lock. In a short run all workers finish at
  /// once, and one thread merges the lot far sooner than each could take its turn at the merge
  /// table.
  struct alignas(64) FirstRange {
    enum class State : std::uint8_t { empty, finished, taken };
    std::atomic<State> state = State::empty;
    PartialResult partial{};
    CostSamples samples{};
    std::optional<WorkerReport> report{};
  };

  // For the engine, which holds its lock. Those that take the lock may let it go for a while.
  void receive(const Header& header, const Arrival& arrival, Lock& lock);
  void abandon(Failure failure);
  /// A snapshot is being taken, so no work may come or go.
  [[nodiscard]] bool is_frozen() const { return is_frozen_; }
  /// Whether `advance` has anything to do but to steal.
  [[nodiscard]] bool is_due(double now);
  /// True if any data came.
  bool advance(StealBudget& budget, double now, bool is_oldest, Lock& lock);
  /// True when only `end` is left.
  bool try_close(Lock& lock);
  void end();
  [[nodiscard]] bool is_transferring() const;
  [[nodiscard]] const std::optional<Failure>& decided_failure() const;
  [[nodiscard]] bool all_idle() const;
  [[nodiscard]] bool has_untaken_work() const;

  /// Runs `step`, and fails the job if that throws. With `runs_user_code` the lock is let go
  /// meanwhile.
  template <class Step>
  bool attempt(Lock& lock, bool runs_user_code, const Step& step);
  void connect();
  /// Takes the header of a packet for which there was no memory.
  void lose(const Header& header, std::uint64_t bytes);
  void send_fingerprint();
  void check_time_limit(double now);
  /// Takes a result that this rank wants for itself. It runs the user's code.
  void absorb(PartialResult& partial);
  void add(CostSamples samples, const std::optional<WorkerReport>& report);
  std::vector<WorkerReport> take_reports();
  void merge_finished(Lock& lock);
  void conclude(Lock& lock);
  void flush(Lock& lock);
  /// After a change from outside the engine.
  void publish();
  /// Tells the hooks and the workers.
  void tell_others();

  Job& job_;
  Work& work_;
  ProgressEngine& engine_;
  /// Whichever thread polls also does the merges, where they are quick and the run is short.
  const bool merges_itself_;
  /// One for each worker, where `merges_itself_`.
  WorkerArray<FirstRange> first_ranges_;
  JobProtocol protocol_;

  bool is_connected_ = false;
  /// Something has happened since the last `advance`.
  bool has_changed_ = false;
  bool is_frozen_ = false;
  bool is_concluding_ = false;
  bool is_closed_ = false;
  /// Threads that have let the lock go in the middle of a step. The job cannot close meanwhile.
  int unlocked_steps_ = 0;
  /// When the rank next shows its parent its fingerprint, which it does once.
  double fingerprint_due_ = std::numeric_limits<double>::infinity();
  /// The bound that the job started with, as a score.
  double first_best_ = no_score;
  std::optional<Opaque> whole_;
  /// These two leave with the next results. They come only with a result, so a rank that holds any
  /// will send one, and all reach rank 0 by the time the job's result is whole.
  CostSamples samples_;
  std::vector<WorkerReport> reports_;
  TuningHints hints_;
  Packet last_packet_;
};

}  // namespace rivno::detail
