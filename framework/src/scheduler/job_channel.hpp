// Drives one job's protocol over the rank's progress engine.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "balancer/protocol/steal_budget.hpp"
#include "data/job_transfers.hpp"
#include "gate.hpp"
#include "mpi/failure.hpp"
#include "pool.hpp"
#include "profile/job_profiler.hpp"
#include "profile/progress.hpp"
#include "progress_engine.hpp"
#include "run_history.hpp"
#include "wire.hpp"

namespace rivno::detail {

/// How a job ended on this rank.
struct Ending {
  JobOutcome outcome;
  // These two are set on rank 0, where they need not be unpacked.
  Opaque result;
  TuningHints hints;
  std::vector<RankRecord> records;
};

struct Deadline {
  double seconds = 0;
  /// It is the program's and not the run's own, so a resumed program goes on with the run.
  bool of_program = false;
};

/// Safe for all threads. Only `try_poll` calls MPI.
class JobChannel {
 public:
  /// The functions are called with the progress engine locked.
  struct Setting {
    /// Null when it is off.
    Progress* progress = nullptr;
    /// Where there is `progress`: the time of this rank's workers so far.
    std::function<TimeAccount(double now)> account_so_far;
    /// Null unless the program is observed.
    JobProfiler* profile = nullptr;
    /// Null for a job without data.
    JobTransfers* transfers = nullptr;
    /// On rank 0: when the job is cut short.
    std::optional<Deadline> deadline;
    /// Null for a job of which no snapshots are taken.
    const Serializer* serializer = nullptr;
    /// Empty for a job that is not saved. Called where a snapshot is owed or whole, or a rank has
    /// had a signal.
    std::function<void(std::optional<Snapshot> whole, bool signalled)> tell_checkpointer;
    /// Empty likewise. Asks for the time limit's checkpoint, and says whether that is over.
    std::function<bool(const Deadline&)> save_for_limit;
    /// The digest of the task's data, which goes with every result, and what compares another
    /// rank's with it. That may be empty.
    ByteView data;
    std::function<std::optional<Failure>(ByteView, int rank)> check_data;
    /// Wakes the thread that consumes a stream.
    EventCount* caller_event = nullptr;
    /// Rank 0 calls it with the findings of all ranks.
    std::function<TuningHints(CostSamples)> teach;
    /// This rank's record, once its workers have left.
    std::function<RankRecord()> record;
    /// The job has ended on this rank, and may be destroyed at once. May be empty.
    std::function<void()> on_end;
  };

  /// `topology` may have fewer neighbours than the rank's.
  JobChannel(ProgressEngine& progress_engine, JobId id, const RankTopology& topology,
             StealPlan steal_plan, Work& work, Pool& pool);

  /// Not to be changed once the job has started or failed. Until then its packets wait.
  Setting setting;

  /// The pool is seeded. On rank 0, the job cannot end until any `stream` has.
  void start(std::vector<PartialResult> done, const RowStream* stream);
  /// Fails the job, by default with the exception that is being handled. It need not have started.
  void fail() { fail(current_failure(rank_)); }
  void fail(Failure failure);

  void settle(std::vector<PartialResult> partials, CostSamples cost_samples = {});
  std::optional<PendingMerge> take_merge();

  // For the checkpointer.
  void tell_of_signal();
  void ask_for_snapshot();
  [[nodiscard]] bool is_collecting();
  [[nodiscard]] bool owes_snapshot();
  /// `record` gives all that lies outside the merge table.
  void give_snapshot(const std::function<RankSnapshot()>& record);

  [[nodiscard]] JobId id() const { return job_.id(); }
  [[nodiscard]] const std::shared_ptr<Gate>& gate() const { return gate_; }
  [[nodiscard]] bool stopping() const { return gate_->is_shut(); }
  [[nodiscard]] bool has_ended() const { return ended_; }
  /// Once it has ended.
  Ending take_ending();

  bool try_poll(double now) { return progress_engine_.try_poll(now); }
  [[nodiscard]] double last_worker_poll() const { return progress_engine_.last_worker_poll(); }
  EventCount& worker_event() { return progress_engine_.worker_event(); }

 private:
  friend class ProgressEngine;

  // For the progress engine, which holds its mutex.
  void receive(const Header& header, const Arrival& arrival);
  void abandon(Failure failure);
  /// Whether `advance` has anything to do but to steal round.
  [[nodiscard]] bool is_due(double now);
  /// True if any data came.
  bool advance(StealBudget& budget, double now, bool shows_progress);
  /// True when only `end` is left.
  bool try_close();
  void end();
  [[nodiscard]] bool moves_data() const {
    return setting.transfers != nullptr && setting.transfers->is_transferring();
  }
  [[nodiscard]] bool all_idle() const { return pool_.all_idle(); }
  [[nodiscard]] bool has_untaken_work() const {
    return !stopping() && pool_.has_idle_worker() && !pool_.hungry();
  }

  void connect();
  [[nodiscard]] std::optional<Failure> mismatch(const Header& header, const Arrival& arrival) const;
  void run_out_of_time();
  void absorb(PartialResult& partial);
  void conclude();
  void share_progress(double now);
  void flush();
  void publish();
  void publish_to_checkpointer();
  template <class Step>
  void attempt(const Step& step);

  ProgressEngine& progress_engine_;
  const RankTopology& topology_;
  int rank_;
  Work& work_;
  Pool& pool_;
  JobProtocol job_;
  std::shared_ptr<Gate> gate_ = std::make_shared<Gate>();
  bool connected_ = false;
  /// Something has happened since the last `advance`.
  bool changed_ = false;
  bool closed_ = false;
  /// The bound that the job started with, as a score.
  double first_best_ = no_score;

  bool has_told_of_signal_ = false;
  std::atomic<bool> ended_ = false;
  const RowStream* stream_ = nullptr;
  double next_progress_ = 0;
  std::optional<Opaque> whole_;
  /// They leave with the next message of results. Findings come only with a partial result, so a
  /// rank that holds any will make one, and all reach rank 0 by the time the result is whole.
  CostSamples cost_samples_;
  TuningHints hints_;
  Packet last_word_;
};

}  // namespace rivno::detail
