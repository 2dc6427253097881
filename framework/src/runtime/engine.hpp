// A Runtime's inside: it starts and ends with MPI, checks each call, and keeps the records.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <rivno/options.hpp>
#include <rivno/run_record.hpp>
#include <string>
#include <vector>

#include "call_queue.hpp"
#include "mpi/abort.hpp"
#include "mpi/session.hpp"
#include "profile/report.hpp"
#include "watchdog.hpp"
#include "work/workspace_store.hpp"

namespace rivno::detail {

class Engine {
 public:
  /// Collective. Rank 0's `defaults`, variables and `flags` give the options. Where they are bad it
  /// throws Error on every rank. `own_arguments` is empty where the program has not passed its own
  /// on.
  Engine(std::shared_ptr<MpiSession> session, MPI_Comm communicator, Options defaults,
         const std::vector<std::string>& flags,
         const std::optional<std::vector<std::string>>& own_arguments = {});
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  Opaque execute(Work& work, const RunOptions& run_options, CallTraits traits);
  std::shared_ptr<Promise> submit(std::unique_ptr<Submission> submission,
                                  std::vector<std::shared_ptr<Promise>> after);
  /// For all that was submitted.
  void wait();
  // These two are for a promise that is not done.
  void wait(const Promise& promise);
  void nudge(const Promise& promise);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const RunRecord& last_run() const { return last_run_; }
  /// Null unless there are stats, a report or a trace.
  [[nodiscard]] const std::shared_ptr<Profiler>& profiler() const { return profiler_; }

  WorkspaceStore& workspaces() { return workspaces_; }

  // These two are for once `execute` has shown that this rank has not left.
  [[nodiscard]] const Placement& placement() const { return scheduler_->placement; }
  Store& store() { return data_->store; }

 private:
  class Turn;

  void agree_on_options(const Communicator& comm, const std::vector<std::string>& flags,
                        const std::optional<std::vector<std::string>>& own_arguments);
  Opaque call_and_wait(Work& work, const RunOptions& run_options, CallTraits traits);
  /// What `from_root` returns under a checkpoint, where its function has just given `value`.
  Opaque settle_root_value(const Work& work, Opaque value);
  void finish_batch();
  void start_profiling(const Communicator& comm, const Placement& placement);
  void leave();
  /// A program that does not ask its futures must not go on as if their tasks had ended.
  void end_if_suspended();

  std::shared_ptr<MpiSession> session_;
  Options options_;
  int rank_ = 0;
  int ranks_ = 1;
  int threads_ = 1;
  std::optional<Report> report_;
  std::shared_ptr<Profiler> profiler_;
  RunRecord last_run_;
  /// It outlasts the calls, which borrow from it.
  WorkspaceStore workspaces_;
  std::atomic<bool> in_call_ = false;
  std::optional<Checkpointer> checkpointer_;
  std::optional<Checker> checker_;
  std::unique_ptr<DeathRecords> death_records_;
  // These two outlast the scheduler's threads.
  std::unique_ptr<Services> services_;
  std::optional<CallQueue> calls_;
  /// Null once this rank has left.
  std::unique_ptr<Scheduler> scheduler_;
  std::unique_ptr<DataService> data_;
  std::optional<SignalWatch> signals_;
  std::optional<BeforeAbort> save_on_abort_;
  std::optional<BeforeAbort> report_on_abort_;
  std::optional<Watchdog> watchdog_;
};

}  // namespace rivno::detail
