// One call of a program's on this rank. It goes through its stages in order, and each stage that
// applies is a job.
#pragma once

#include <rivno/detail/submission.hpp>
#include <rivno/run_record.hpp>

#include "check/data_check.hpp"
#include "check/recheck.hpp"
#include "check/run_check.hpp"
#include "checkpoint/run_checkpoint.hpp"
#include "data/job_transfers.hpp"
#include "improve_hook.hpp"
#include "items/item_guard.hpp"
#include "profile/job_profiler.hpp"
#include "profile/progress_hook.hpp"
#include "promise.hpp"
#include "services.hpp"

namespace rivno::detail {

/// One thread at a time.
class Call {
 public:
  /// A blocking call, whose caller keeps the work and the options.
  Call(Services& services, CallId id, Work& work, const RunOptions& options, CallTraits traits);
  Call(Services& services, CallId id, std::unique_ptr<Submission> submission,
       std::vector<std::shared_ptr<Promise>> after);

  /// Takes the result of any job that has ended, and starts the next, which calls `on_end` in its
  /// turn. False when the call is over. With true, another thread may be in the next `advance`
  /// already.
  bool advance(const std::function<void()>& on_end);

  /// Otherwise only worker 0 may call `advance`.
  [[nodiscard]] bool runs_on_any_thread() const;

  // When it is over.
  Opaque result;
  std::optional<Failure> failure;
  /// The failure of a task that it depends on, if that is why it failed.
  std::shared_ptr<Cause> cause;
  /// It counts no run where the call failed, or only merged the ranks' values.
  RunRecord record;
  /// For the report, where a submitted task failed and its workers left records.
  std::optional<RunRecord> record_of_failure;

 private:
  enum class Stage : std::uint8_t {
    prepare,       ///< Makes the work and its digest. It has no job.
    values,        ///< All of a call that only merges a value from each rank.
    gpu_list,      ///< The first time that GPUs may be used: which rank drives which.
    check_before,  ///< `--check`.
    lookup,        ///< What the checkpoint has of the run.
    gpu_weights,   ///< How much each rank's devices can do.
    work,          ///< The run itself.
    check_after,   ///< `--record` and `--compare`.
    recheck,       ///< A few pieces again on other ranks, in up to four jobs.
    tally_sum,     ///< Merges the workers' tallies.
    restore,       ///< Loads the result of a run that the checkpoint has finished.
    done,
  };

  void start_job(Work& work, const std::function<void()>& on_end);
  /// The work of a job that fails with the exception that is being handled.
  Work* work_that_fails();
  /// Ends the stage, or gives the work of a job that must first confirm that all ranks have its
  /// result.
  Work* end_job();
  /// Goes on to the next stage that has a job, and gives its work. Null when there is none.
  Work* begin_next_job();
  /// The work of the stage's job, or null where it has none.
  Work* begin_stage();
  /// Sets the next stage. What it throws, it throws on every rank.
  void end_stage(JobResult ended);
  void finish();
  void fail(Failure why);
  /// This is rank 0, and there are stats, a report or a trace.
  [[nodiscard]] bool is_reported() const { return rank_ == 0 && services_.profiler != nullptr; }
  void report_failure(Failure::Kind kind);

  void prepare();
  void build_submission();
  void guard_items();
  void digest_data();
  Work* begin_lookup();
  void load_history();
  JobSpec spec_of_run();
  JobSpec spec_of_values() const;
  [[nodiscard]] bool are_records_read() const;
  void end_run(JobResult ended);
  [[nodiscard]] std::optional<Deadline> deadline() const;
  /// Keeps the work of a job that is not the run's own.
  Work* keep(std::unique_ptr<Work> work) { return (side_work_ = std::move(work)).get(); }

  Services& services_;
  const int rank_;
  JobId next_job_;
  std::unique_ptr<Submission> submission_;
  std::vector<std::shared_ptr<Promise>> after_;
  Work* work_ = nullptr;
  const RunOptions& options_;
  const CallTraits traits_;
  /// No other call is open on this rank while this one is.
  bool is_alone_ = false;
  Stage stage_ = Stage::prepare;
  double began_ = 0;
  RunInProgress in_progress_;

  /// The run's, as far as it is settled before its stage.
  JobSpec spec_;
  int timed_threads_ = 0;
  /// A copy of the run's history, and what that is kept under.
  RunHistory history_;
  std::uint64_t history_key_ = 0;
  std::vector<WorkerRecord> tallies_;
  /// Of the run's own job, kept for the report until it is known how the call ends.
  std::vector<RankRecord> rank_records_;
  std::unique_ptr<Work> side_work_;
  /// A result that waits for the job of `confirmation_`.
  std::unique_ptr<JobResult> in_doubt_;
  std::unique_ptr<Work> confirmation_;
  /// The checkpoint had the run's result.
  bool is_restored_ = false;

  /// What it is called in the records of ranks' deaths, where there are any.
  std::uint64_t name_in_records_ = 0;

  // Each of these is empty where the call does not need it.
  std::unique_ptr<ItemGuard> item_guard_;
  std::optional<DataDigest> data_;
  std::unique_ptr<RunCheck> run_check_;
  std::unique_ptr<RunCheckpoint> checkpoint_;
  std::optional<DataCheck> data_check_;
  std::unique_ptr<Recheck> recheck_;
  std::unique_ptr<JobTransfers> transfers_;
  std::unique_ptr<JobProfiler> profiler_;
  std::optional<ProgressHook> progress_hook_;
  std::optional<ImproveHook> improve_hook_;
  Progress progress_{"batch: one task, "};

  std::unique_ptr<Job> job_;
};

}  // namespace rivno::detail
