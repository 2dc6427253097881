// Drives one job's protocol over the rank's switchboard.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <rivno/balancer/hunts.hpp>

#include "data/freight.hpp"
#include "door.hpp"
#include "experience.hpp"
#include "failure.hpp"
#include "pool.hpp"
#include "profile/job_notes.hpp"
#include "profile/progress.hpp"
#include "switchboard.hpp"
#include "wire.hpp"

namespace rivno::detail {

/// How a job ended on this rank.
struct Ending {
  Verdict verdict;
  // These two are set on rank 0, where they need not be unpacked.
  Opaque result;
  Lesson lesson;
  std::vector<RankRecord> records;
};

struct Deadline {
  double seconds = 0;
  /// It is the program's and not the run's own, so a resumed program goes on with the run.
  bool of_program = false;
};

/// Safe for all threads. Only `try_poll` calls MPI.
class Exchange {
 public:
  /// The functions are called with the switchboard locked.
  struct Setting {
    /// Null when it is off.
    Progress* progress = nullptr;
    /// Where there is `progress`: the time of this rank's workers so far.
    std::function<TimeAccount(double now)> account_so_far;
    /// Null unless the program is observed.
    JobNotes* notes = nullptr;
    /// Null for a job without data.
    Freight* freight = nullptr;
    /// On rank 0: when the job is cut short.
    std::optional<Deadline> deadline;
    /// Null for a job of which no snapshots are taken.
    const Scribe* scribe = nullptr;
    /// Empty for a job that is not saved. Called where a snapshot is owed or whole, or a rank has
    /// had a signal.
    std::function<void(std::optional<Snapshot> whole, bool signalled)> tell_keeper;
    /// Empty likewise. Asks for the time limit's checkpoint, and says whether that is over.
    std::function<bool(const Deadline&)> save_for_limit;
    /// The digest of the task's data, which goes with every result, and what compares another
    /// rank's with it. That may be empty.
    ByteView data;
    std::function<std::optional<Failure>(ByteView, int rank)> check_data;
    /// Wakes the thread that consumes a stream.
    Doorbell* caller_bell = nullptr;
    /// Rank 0 calls it with the findings of all ranks.
    std::function<Lesson(Findings)> teach;
    /// This rank's record, once its workers have left.
    std::function<RankRecord()> record;
    /// The job has ended on this rank, and may be destroyed at once. May be empty.
    std::function<void()> on_end;
  };

  /// `seat` may have fewer neighbours than the rank's.
  Exchange(Switchboard& switchboard, JobId id, const Seat& seat, Supply supply, Work& work,
           Pool& pool);

  /// Not to be changed once the job has started or failed. Until then its letters wait.
  Setting setting;

  /// The pool is seeded. On rank 0, the job cannot end until any `stream` has.
  void start(std::vector<Span> done, const RowStream* stream);
  /// Fails the job, by default with the exception that is being handled. It need not have started.
  void fail() { fail(current_failure(rank_)); }
  void fail(Failure failure);

  void settle(std::vector<Span> spans, Findings findings = {});
  std::optional<PendingMerge> take_merge();

  // For the keeper.
  void tell_of_signal();
  void ask_for_snapshot();
  [[nodiscard]] bool is_collecting();
  [[nodiscard]] bool owes_snapshot();
  /// `record` gives all that lies outside the ledger.
  void give_snapshot(const std::function<Share()>& record);

  [[nodiscard]] JobId id() const { return job_.id(); }
  [[nodiscard]] const std::shared_ptr<Door>& door() const { return door_; }
  [[nodiscard]] bool stopping() const { return door_->is_shut(); }
  [[nodiscard]] bool has_ended() const { return ended_; }
  /// Once it has ended.
  Ending take_ending();

  bool try_poll(double now) { return switchboard_.try_poll(now); }
  [[nodiscard]] double last_worker_poll() const { return switchboard_.last_worker_poll(); }
  Doorbell& worker_bell() { return switchboard_.worker_bell(); }

 private:
  friend class Switchboard;

  // For the switchboard, which holds its mutex.
  void receive(const Header& header, const Arrival& arrival);
  void abandon(Failure failure);
  /// Whether `advance` has anything to do but to hunt.
  [[nodiscard]] bool is_due(double now);
  /// True if any data came.
  bool advance(Hunts& hunts, double now, bool shows_progress);
  /// True when only `end` is left.
  bool try_close();
  void end();
  [[nodiscard]] bool moves_data() const {
    return setting.freight != nullptr && setting.freight->is_transferring();
  }
  [[nodiscard]] bool all_idle() const { return pool_.all_idle(); }
  [[nodiscard]] bool has_untaken_work() const {
    return !stopping() && pool_.has_idle_worker() && !pool_.hungry();
  }

  void connect();
  [[nodiscard]] std::optional<Failure> mismatch(const Header& header, const Arrival& arrival) const;
  void run_out_of_time();
  void absorb(Span& span);
  void conclude();
  void share_progress(double now);
  void flush();
  void publish();
  void publish_to_keeper();
  template <class Step>
  void attempt(const Step& step);

  Switchboard& switchboard_;
  const Seat& seat_;
  int rank_;
  Work& work_;
  Pool& pool_;
  Job job_;
  std::shared_ptr<Door> door_ = std::make_shared<Door>();
  bool connected_ = false;
  /// Something has happened since the last `advance`.
  bool stirred_ = false;
  bool closed_ = false;
  /// The bound that the job started with, as a score.
  double first_best_ = no_score;

  bool has_told_of_signal_ = false;
  std::atomic<bool> ended_ = false;
  const RowStream* stream_ = nullptr;
  double next_progress_ = 0;
  std::optional<Opaque> whole_;
  /// They leave with the next repayment. Findings come only with a span, so a rank that holds any
  /// will make one, and all reach rank 0 by the time the result is whole.
  Findings findings_;
  Lesson lesson_;
  Letter last_word_;
};

}  // namespace rivno::detail
