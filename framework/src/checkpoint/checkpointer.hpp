// A rank's thread for checkpoints. It takes the rank's part of each snapshot, and on rank 0 it also
// decides when, writes the file, and ends the program after a signal.
#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include "base/background_thread.hpp"
#include "base/signals.hpp"
#include "journal.hpp"
#include "matching.hpp"
#include "root_values.hpp"
#include "scheduler/gate.hpp"
#include "scheduler/hooks.hpp"

namespace rivno::detail {

/// From the end of one checkpoint, which took `cost_seconds` of CPU time, to the start of the next.
double seconds_between_checkpoints(const Options& options, double age_seconds, double cost_seconds);

class Checkpointer {
 public:
  /// Collective. Throws Error on every rank where the checkpoint is refused.
  Checkpointer(const Options& options, const Communicator& comm,
               const std::vector<std::string>& arguments);
  /// No job may be open. Saves what has happened since the last checkpoint.
  ~Checkpointer();

  Journal& journal() { return journal_; }
  [[nodiscard]] const Options& options() const { return options_; }
  RootValues& root_values() { return root_values_; }
  Matcher& matcher() { return matcher_; }
  /// For hashing large containers whole.
  TimeShare& hashing() { return hashing_; }

  /// A job that reaches a time limit goes on until a round has saved it.
  enum class Limit : std::uint8_t { ahead, reached, in_round, saved };
  struct SavedJob {
    SavedJob(std::uint64_t its_run, bool its_takes_partial)
        : run(its_run), takes_partial(its_takes_partial) {}

    const std::uint64_t run;
    /// Its caller takes a partial result, and so lives on to save it.
    const bool takes_partial;
    // These three are set by `add_job`.
    bool on_gpus = false;
    std::shared_ptr<Gate> gate;
    /// Only from inside the gate.
    Job* job = nullptr;
    // These are guarded by the checkpointer's mutex.
    std::optional<Snapshot> fresh;
    Bytes witness;
    Limit own_limit = Limit::ahead;
  };

  /// For a job that is about to start. Throws Failure once the program is to end.
  void add_job(const std::shared_ptr<SavedJob>& saved, Job& job);
  /// It goes to rank 0 with each snapshot.
  void note_witness(SavedJob& saved, Bytes witness);
  // These two are called under the progress engine's lock.
  void note_change(SavedJob& saved, JobProtocol& protocol);
  /// Asks for the time limit's checkpoint, and says whether that is over.
  bool has_saved_for(SavedJob& saved, const Deadline& deadline);

 private:
  void run();
  /// For each job that has not stopped. What `step` throws fails the job.
  void visit(const std::function<void(SavedJob&)>& step);
  void give_snapshot(SavedJob& saved);
  void store_snapshots();
  void coordinate(double now);
  /// Moves on the limits that are in one state. Returns how many, and whether any needs the disk.
  std::pair<int, bool> advance_limits(Limit from, Limit to);
  void suspend(bool saved);
  [[nodiscard]] bool is_signalled() const {
    return told_of_signal_ || SignalHandlers::was_signalled();
  }

  const bool is_rank_0_;
  const Options& options_;
  const double began_ = now_seconds();
  /// Before the journal, since reading a checkpoint can take a while.
  SignalHandlers signals_;
  Journal journal_;
  RootValues root_values_{journal_};
  Matcher matcher_;
  TimeShare hashing_;
  EventCount event_;
  std::mutex mutex_;
  std::list<std::shared_ptr<SavedJob>> jobs_;
  Limit program_limit_ = Limit::ahead;
  std::atomic<bool> told_of_signal_ = false;
  std::atomic<bool> suspended_ = false;
  std::atomic<bool> stopping_ = false;
  bool program_ends_ = false;

  // The thread's own.
  double next_round_;
  /// While a round waits for its snapshots: when it gives up on them.
  std::optional<double> round_deadline_;
  bool is_last_round_ = false;
  bool round_writes_ = false;
  /// The thread's CPU time when the round began.
  double round_began_ = 0;
  double abort_at_ = 0;
  std::optional<BackgroundThread> thread_;
};

}  // namespace rivno::detail
