// One call of a program's on this rank, as the jobs that it takes: any all-gather of GPUs, the work
// itself, and any sum of tallies.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <rivno/detail/submission.hpp>
#include <rivno/run_record.hpp>
#include <unordered_set>
#include <vector>

#include "check/recheck.hpp"
#include "check/run_check.hpp"
#include "device_selector.hpp"
#include "profile/report.hpp"
#include "promise.hpp"
#include "scheduler/job_runner.hpp"
#include "values/data_digest.hpp"

namespace rivno::detail {

/// What a rank's calls share.
struct Services {
  const Options& options;
  JobRunner& runner;
  DeviceSelector devices;
  /// Null without a checkpoint.
  Checkpointer* checkpointer = nullptr;
  /// Null but on rank 0.
  Report* report = nullptr;
  /// Null without a check mode.
  Checker* checker = nullptr;
  double began = now_seconds();
  Progress progress = Progress();
  /// Of blocking runs. They start when all earlier calls have ended, so every rank has the same.
  RunHistories memory{};
  /// Of submitted tasks. They end in another order on each rank, so it holds no layouts.
  RunHistories hints{};
  /// Hashes of the types of task whose data all ranks have compared whole, and the functions that
  /// have been through a `Recheck`.
  std::unordered_set<std::size_t> compared_types{};
  std::unordered_set<std::size_t> rechecked_functions{};
  bool has_kept_cells = false;
  std::mutex history_mutex{};
};

/// One thread at a time.
class Call {
 public:
  /// A blocking call, whose caller keeps the work.
  Call(Services& services, CallId id, Work& work, const RunOptions& options);
  Call(Services& services, CallId id, std::unique_ptr<Submission> submission,
       std::vector<std::shared_ptr<Promise>> after);

  /// Opens the first job or, when one has ended, the next. Null when the call is over.
  Job* advance();
  /// For the device selector, in a call that runs alone: runs a job with no pieces.
  Opaque merge_ranks(Work& work);

  [[nodiscard]] CallId id() const { return id_; }
  /// Checks and witnesses compute pieces under worker 0's number, so they need its thread.
  [[nodiscard]] bool is_thread_safe() const {
    return !submission_ ||
           (submission_->thread_safe && !run_check_ && !(log_ && log_->may_be_saved()));
  }

  // When it is over.
  Opaque result;
  std::optional<Failure> failure;
  /// The failure of a task that it depends on, if that is why it failed.
  std::shared_ptr<Cause> cause;
  /// It counts no run where the call failed, or only merged the ranks' values.
  RunRecord record;

 private:
  /// What the open job is for.
  enum class Stage : std::uint8_t {
    values,
    check_before,
    lookup,
    work,
    check_after,
    recheck,
    tally_sum
  };

  // Each of these opens a job, or goes on to the next that is called for.
  void begin();
  void look_up();
  void open_work();
  void check_after();
  void recheck();
  void sum_tallies();
  void open_stage(Stage stage, Work& work);

  void build();
  void digest_data();
  [[nodiscard]] std::optional<Failure> compare_data(ByteView other, int rank) const;
  void go_on();
  void fail(Failure why);
  [[nodiscard]] std::optional<Deadline> deadline() const;
  void note_end();
  std::unique_ptr<Job> open_merge(Work& work);
  RunHistory& recall();

  Services& services_;
  CallId id_;
  JobId next_job_;
  std::unique_ptr<Submission> submission_;
  std::vector<std::shared_ptr<Promise>> after_;
  Work* work_ = nullptr;
  const RunOptions& options_;
  double began_ = 0;
  Progress progress_{"batch: one task, "};
  int timed_threads_ = 0;
  /// A submitted task's copy of its hints, and what they are kept under.
  RunHistory hints_;
  std::uint64_t kind_ = 0;
  RunHistory no_history_;
  std::vector<WorkerRecord> tallies_;
  /// The work of a job that is not the call's own: a sum of tallies, or a failure.
  std::unique_ptr<Work> task_;
  /// Empty for a call that is not saved.
  std::optional<RunCheckpoint> log_;
  /// Null for a call that no check mode looks at.
  std::unique_ptr<RunCheck> run_check_;
  /// Empty where neither another rank nor a checkpoint needs it.
  std::optional<DataDigest> data_;
  std::optional<Recheck> recheck_;
  Stage stage_ = Stage::values;
  RunInProgress in_progress_;
  std::unique_ptr<Job> job_;
};

}  // namespace rivno::detail
