// One run's dealings with the checkpoint: whether it may be saved, what the checkpoint has of it,
// and how it ended.
#pragma once

#include <rivno/detail/row_stream.hpp>
#include <rivno/options.hpp>

#include "checkpointer.hpp"
#include "scheduler/hooks.hpp"
#include "work/work_serializer.hpp"

namespace rivno::detail {

/// Whatever it throws is a Failure, or from the user's own code.
class RunCheckpoint final : public JobHook {
 public:
  /// On the calling thread, in the order of the program's calls.
  RunCheckpoint(Checkpointer& checkpointer, const RunOptions& options, bool is_submitted,
                bool takes_partial);

  /// Whether the checkpoint that the program resumed from may have the run.
  [[nodiscard]] bool may_be_saved() const { return journal_.may_have(run_); }
  /// Once the work's mode is settled. Where the checkpoint may have the run, it returns the work of
  /// a job in which rank 0 says what it has. That job's result is for `restore`.
  Work* begin(Work& work, DataDigest& data, MakeRecompute make_recompute);
  /// True where the checkpoint has the run's end, so that `result` is all that is left to do.
  bool restore(Opaque saved);
  Opaque result();
  /// Null unless snapshots are to be taken. A stream's rows are saved as they arrive.
  [[nodiscard]] const Serializer* serializer() const {
    return work_->delivery() == nullptr ? &*serializer_ : nullptr;
  }
  /// The ranks have not yet shown that they hold the same data, so each keeps a witness.
  void doubt_other_ranks() { takes_samples_ |= !journal_.is_on_this_rank(); }

  void before_start(Job& job, InitialWork& initial) override;
  void on_change(JobProtocol& protocol) override;
  /// The checkpoint comes first: a piece that has seen the stop may not be whole, and a program
  /// that does not catch Stopped never destroys its Runtime.
  bool delays_time_limit(const Deadline& deadline) override {
    return !checkpointer_.has_saved_for(*saved_job_, deadline);
  }
  /// Rank 0 keeps a witness, by which a later launch can tell whether the problem is the same.
  bool wants_sample() override;
  void on_sample(const Piece& piece, const Opaque& result, double seconds) override;

  /// `is_final` is false for a run that the program's time limit has cut short.
  void end(const Opaque& result, bool is_final);
  void fail(const Failure& failure, bool is_final);
  /// On rank 0: what is saved of the run is wrong, and goes at once.
  void discard();

 private:
  /// The contents of records, or nothing.
  struct Saved {
    template <class Archive>
    void serialize(Archive& archive) {
      archive(result, failure, remains);
    }
    Bytes result, failure, remains;
  };

  /// The pieces to start from; empty for the root.
  std::vector<Piece> remains(bool on_gpus);
  [[nodiscard]] Identity identity() const;
  [[nodiscard]] bool allows_witness() const;
  void start_saving();
  Saved look_up();
  /// True if there is a difference, and the user has said to go on all the same.
  bool match(const SavedRun& saved, const Identity& old);
  [[nodiscard]] bool goes_on(double old_time_limit) const;
  void restore_rows(const SavedRun& saved, std::optional<std::uint64_t> rows_passed);
  void save_rows(const RowBlock& block);
  [[noreturn]] void refuse(const std::string& difference, bool may_be_ignored = false);

  Checkpointer& checkpointer_;
  Journal& journal_;
  const RunOptions& options_;
  bool is_submitted_;
  std::uint64_t run_;
  std::uint64_t hash_of_root_values_;
  Bytes kept_root_values_;

  Work* work_ = nullptr;
  std::optional<WorkSerializer> serializer_;
  const std::shared_ptr<Checkpointer::SavedJob> saved_job_;
  DataDigest* data_ = nullptr;
  MakeRecompute make_recompute_;
  std::unique_ptr<Work> lookup_;
  Saved saved_;
  /// Rank 0's own remains, which alone have the results.
  Bytes whole_remains_;
  bool is_in_checkpoint_ = false;
  /// A new row would change what the program did after this run.
  bool had_ended_ = false;

  bool takes_samples_ = false;
  std::atomic<std::uint64_t> pieces_ = 0;
  std::atomic<bool> has_witness_ = false;
};

}  // namespace rivno::detail
