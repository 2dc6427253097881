// What the checkpoint says of a program's runs and, on rank 0, what the next one will add.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <rivno/options.hpp>
#include <set>

#include "mpi/communicator.hpp"
#include "store.hpp"

namespace rivno::detail {

/// Safe for all threads. On ranks other than 0 it only numbers the runs.
class Journal {
 public:
  /// Collective. Throws Error on every rank where the checkpoint is refused.
  Journal(const Options& options, const Communicator& comm,
          const std::vector<std::string>& arguments);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_on_this_rank() const { return store_.has_value(); }

  /// The number of the program's next run. Only the first of these two uses it up.
  std::uint64_t number_run();
  [[nodiscard]] std::uint64_t next_run();
  /// The same on every rank: whether rank 0 must be asked about the run.
  [[nodiscard]] bool may_have(std::uint64_t run) const { return run < saved_runs_; }
  /// Null where the checkpoint that the program resumed from does not have it.
  [[nodiscard]] const SavedRun* saved(std::uint64_t run);
  [[nodiscard]] bool has_runs_after(std::uint64_t run);
  [[nodiscard]] Bytes read(FileRange place) const { return store_->read(place); }

  // The program's inputs, beside its tasks.
  [[nodiscard]] std::uint64_t hash_of_arguments() const { return hash_of_arguments_; }
  /// Those of this launch, or of an earlier one.
  [[nodiscard]] std::string arguments(std::uint64_t hash) const;
  [[nodiscard]] std::uint64_t hash_of_root_values() const { return hash_of_root_values_; }
  void note_root_value(std::uint64_t hash);

  /// The run has started and not ended, and is being saved.
  [[nodiscard]] bool wants(std::uint64_t run);
  /// Replaces what the run is known by. `is_open` says that it will compute something.
  void note_identity(std::uint64_t run, const Identity& identity, bool is_open);
  /// Replaces any earlier one. Empty contents leave none.
  void note_witness(std::uint64_t run, Bytes contents);
  void note_rows(std::uint64_t run, const SavedBlock& block);
  /// With the snapshot that the run goes on from.
  void note_resumed(std::uint64_t run, const Snapshot& snapshot);
  void note_remains(std::uint64_t run, const Remains& remains);
  void note_result(std::uint64_t run, const SavedResult& result);
  /// A failure is kept only if the program goes on to another run, which may then depend on it.
  void note_failure(std::uint64_t run, const SavedFailure& failure);
  void discard(std::uint64_t run);
  /// The run gives something new, so saved runs that followed it no longer hold.
  void discard_after(std::uint64_t run);

  /// Runs that start from now on are not saved, since they follow one that will end differently.
  void seal();
  /// The file belongs to another problem, and is left as it is.
  void leave_untouched();

  /// Writes a checkpoint if anything has changed. Where it cannot, it warns and returns false.
  bool save(bool program_ends);

 private:
  void announce_resume() const;
  [[nodiscard]] bool is_wanted(std::uint64_t run) const;
  [[nodiscard]] const SavedRun* find_saved(std::uint64_t run) const;
  void add_witnesses();
  void close_run(std::uint64_t run, RecordKind kind, ByteView contents);
  void forget(std::uint64_t first, std::uint64_t end);
  /// Keeps the memory for unsaved records small.
  void write_if_large();
  /// These two are called with `store_mutex_` held. The first throws what the store does.
  void write(Bytes records);
  void warn(const std::exception& error);

  std::string path_;
  std::string arguments_;
  std::uint64_t hash_of_arguments_ = 0;
  std::atomic<std::uint64_t> hash_of_root_values_ = 0;
  std::uint64_t saved_runs_ = 0;

  /// Taken before `mutex_`, and held while the disk is used.
  std::mutex store_mutex_;
  std::optional<CheckpointStore> store_;
  bool says_ended_ = false;
  bool has_file_ = false;
  std::atomic<bool> failing_ = false;

  std::mutex mutex_;
  std::uint64_t runs_ = 0;
  std::uint64_t sealed_from_ = UINT64_MAX;
  std::uint64_t discarded_from_ = UINT64_MAX;
  bool is_foreign_ = false;
  bool changed_ = false;
  /// Work has been finished since the last checkpoint.
  bool has_progressed_ = false;
  bool has_noted_arguments_ = false;
  /// Records that are not in the file yet.
  Bytes unwritten_;
  /// The contents of those that a later one may still replace, by run.
  std::map<std::uint64_t, Bytes> witnesses_;
  std::map<std::uint64_t, Bytes> remains_;
  /// By run, a number that changes with the work that its latest snapshot has left to do.
  std::map<std::uint64_t, std::uint64_t> open_work_;
  std::set<std::uint64_t> unfinished_;
  std::optional<std::pair<std::uint64_t, SavedFailure>> last_failure_;
};

}  // namespace rivno::detail
