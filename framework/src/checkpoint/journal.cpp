#include "journal.hpp"

#include <fmt/format.h>

#include <iostream>
#include <rivno/error.hpp>

#include "base/hash.hpp"
#include "base/wording.hpp"
#include "mpi/broadcast.hpp"
#include "mpi/monitor_link.hpp"

namespace rivno::detail {
namespace {

std::uint64_t open_work_of(const Snapshot& snapshot) {
  std::uint64_t sum = 0;
  for (const PackedPiece& piece : snapshot.pieces) {
    if (!piece.done) sum += piece.size > 0 ? piece.size : hash_bytes(piece.value);
  }
  return sum;
}

}  // namespace

Journal::Journal(const Options& options, const Communicator& comm,
                 const std::vector<std::string>& arguments)
    : path_(options.checkpoint) {
  const auto open = [&] {
    const CheckpointIndex& index = store_.emplace(path_, options.resume).saved();
    has_file_ = !index.runs.empty();
    says_ended_ = index.header.program_ended;
    if (has_file_) saved_runs_ = index.runs.rbegin()->first + 1;
    for (const auto& [number, run] : index.runs) {
      if (!run.has_ended()) unfinished_.insert(number);
    }
    // `rivno run` always resumes, and announces its own restarts.
    const auto fence = Fence::of_process();
    if (options.resume && (!fence || (has_file_ && !fence->is_restart()))) announce_resume();
  };
  try {
    make_and_broadcast(comm, open, saved_runs_);
  } catch (const Error& refusal) {
    throw CheckpointError(refusal.what());
  }
  for (const std::string& word : arguments) {
    arguments_ += (arguments_.empty() ? "" : " ") + word;
    hash_of_arguments_ = hash_bytes(std::as_bytes(std::span(word)), hash_of_arguments_);
  }
}

void Journal::announce_resume() const {
  const auto& runs = store_->saved().runs;
  if (runs.empty()) {
    std::cerr << fmt::format("rivno: '{}' holds no checkpoint yet, so the job starts afresh\n",
                             path_);
    return;
  }
  std::uint64_t rows = 0;
  for (const auto& [number, run] : runs) {
    for (const auto& [items, place] : run.rows) rows += items.size();
  }
  std::cerr << fmt::format("rivno: resuming from '{}', with {} and {}{}\n", path_,
                           counted(runs.size() - unfinished_.size(), "finished run"),
                           counted(unfinished_.size(), "unfinished run"),
                           rows > 0 ? ", which have " + counted(rows, "saved row") : "");
}

std::uint64_t Journal::number_run() {
  const std::lock_guard lock(mutex_);
  if (const auto last = std::exchange(last_failure_, std::nullopt)) {
    close_run(last->first, RecordKind::failure, encode(last->second));
  }
  return runs_++;
}

std::uint64_t Journal::next_run() {
  const std::lock_guard lock(mutex_);
  return runs_;
}

const SavedRun* Journal::saved(std::uint64_t run) {
  const std::lock_guard lock(mutex_);
  return find_saved(run);
}

const SavedRun* Journal::find_saved(std::uint64_t run) const {
  const auto& runs = store_->saved().runs;
  const auto found = runs.find(run);
  return found == runs.end() || run >= discarded_from_ ? nullptr : &found->second;
}

bool Journal::has_runs_after(std::uint64_t run) {
  const std::lock_guard lock(mutex_);
  return run + 1 < std::min(saved_runs_, discarded_from_);
}

std::string Journal::arguments(std::uint64_t hash) const {
  const auto& known = store_->saved().arguments;
  if (hash == hash_of_arguments_ || !known.contains(hash)) return arguments_;
  const Bytes text = read(known.at(hash));
  return {reinterpret_cast<const char*>(text.data()), text.size()};
}

void Journal::note_root_value(std::uint64_t hash) {
  hash_of_root_values_ = hash_bytes(std::as_bytes(std::span(&hash, 1)), hash_of_root_values_);
}

bool Journal::is_wanted(std::uint64_t run) const {
  return !is_foreign_ && unfinished_.contains(run);
}

bool Journal::wants(std::uint64_t run) {
  const std::lock_guard lock(mutex_);
  return is_wanted(run);
}

void Journal::note_identity(std::uint64_t run, const Identity& identity, bool is_open) {
  const std::lock_guard lock(mutex_);
  if (is_foreign_ || run >= sealed_from_) return;
  if (!std::exchange(has_noted_arguments_, true)) {
    append_record(unwritten_, RecordKind::arguments, hash_of_arguments_,
                  std::as_bytes(std::span(arguments_)));
  }
  append_record(unwritten_, RecordKind::identity, run, encode(identity));
  if (is_open) unfinished_.insert(run);
  changed_ |= !is_open;
}

void Journal::note_witness(std::uint64_t run, Bytes contents) {
  const std::lock_guard lock(mutex_);
  if (is_wanted(run) || contents.empty()) witnesses_[run] = std::move(contents);
}

void Journal::add_witnesses() {
  for (const auto& [run, contents] : std::exchange(witnesses_, {})) {
    append_record(unwritten_, RecordKind::witness, run, contents);
  }
}

void Journal::note_rows(std::uint64_t run, const SavedBlock& block) {
  const Bytes contents = encode(block);
  std::unique_lock lock(mutex_);
  if (!is_wanted(run)) return;
  append_record(unwritten_, RecordKind::rows, run, contents);
  changed_ = has_progressed_ = true;
  lock.unlock();
  write_if_large();
}

void Journal::note_resumed(std::uint64_t run, const Snapshot& snapshot) {
  const std::uint64_t open_work = open_work_of(snapshot);
  const std::lock_guard lock(mutex_);
  open_work_[run] = open_work;
}

void Journal::note_remains(std::uint64_t run, const Remains& remains) {
  Bytes contents = encode(remains);
  const std::uint64_t open_work = open_work_of(remains.snapshot);
  const std::lock_guard lock(mutex_);
  if (!is_wanted(run)) return;
  remains_[run] = std::move(contents);
  has_progressed_ |= std::exchange(open_work_[run], open_work) != open_work;
  changed_ = true;
}

void Journal::note_result(std::uint64_t run, const SavedResult& result) {
  const Bytes contents = encode(result);
  std::unique_lock lock(mutex_);
  if (!is_wanted(run)) return;
  if (result.shared_state.stop == Stop::time_limit && remains_.contains(run)) {
    append_record(unwritten_, RecordKind::remains, run, remains_.at(run));
  }
  close_run(run, RecordKind::result, contents);
  lock.unlock();
  write_if_large();
}

void Journal::note_failure(std::uint64_t run, const SavedFailure& failure) {
  const std::lock_guard lock(mutex_);
  if (is_wanted(run)) last_failure_.emplace(run, failure);
}

void Journal::close_run(std::uint64_t run, RecordKind kind, ByteView contents) {
  add_witnesses();
  append_record(unwritten_, kind, run, contents);
  unfinished_.erase(run);
  remains_.erase(run);
  open_work_.erase(run);
  // Failed rows are tried in every start, so ending such a run again is no progress.
  const SavedRun* const old = find_saved(run);
  has_progressed_ |= old == nullptr || !old->has_ended();
  changed_ = true;
}

void Journal::discard(std::uint64_t run) {
  const std::lock_guard lock(mutex_);
  forget(run, run + 1);
}

void Journal::discard_after(std::uint64_t run) {
  if (!has_runs_after(run)) return;
  std::cerr << fmt::format(
      "rivno: run {} gives more than it did before, so the saved runs after it start afresh\n",
      run + 1);
  const std::lock_guard lock(mutex_);
  discarded_from_ = run + 1;
  forget(run + 1, UINT64_MAX);
}

void Journal::forget(std::uint64_t first, std::uint64_t end) {
  add_witnesses();
  append_record(unwritten_, RecordKind::discard, first, std::as_bytes(std::span(&end, 1)));
  unfinished_.erase(unfinished_.lower_bound(first), unfinished_.lower_bound(end));
  remains_.erase(remains_.lower_bound(first), remains_.lower_bound(end));
  changed_ = true;
}

void Journal::seal() {
  const std::lock_guard lock(mutex_);
  sealed_from_ = std::min(sealed_from_, runs_);
}

void Journal::leave_untouched() {
  const std::lock_guard lock(mutex_);
  is_foreign_ = true;
}

void Journal::write_if_large() {
  constexpr std::size_t most_bytes = 2 << 20;
  std::unique_lock lock(mutex_);
  if (unwritten_.size() < most_bytes || failing_) return;
  lock.unlock();
  const std::lock_guard store_lock(store_mutex_);
  lock.lock();
  Bytes records = std::exchange(unwritten_, {});
  lock.unlock();
  try {
    write(std::move(records));
  } catch (const std::exception& error) {
    warn(error);
  }
}

void Journal::write(Bytes records) {
  try {
    store_->append(records);
  } catch (...) {
    const std::lock_guard lock(mutex_);
    records.insert(records.end(), unwritten_.begin(), unwritten_.end());
    unwritten_ = std::move(records);
    throw;
  }
}

void Journal::warn(const std::exception& error) {
  if (failing_.exchange(true)) return;
  std::cerr << fmt::format("rivno: warning: cannot write the checkpoint '{}': {}{}\n", path_,
                           error.what(), has_file_ ? "; the last one stands" : "");
}

bool Journal::save(bool program_ends) {
  const std::lock_guard store_lock(store_mutex_);
  std::unique_lock lock(mutex_);
  const bool has_made_all = runs_ >= std::min(saved_runs_, discarded_from_);
  const bool ended = program_ends && unfinished_.empty() && has_made_all;
  if (!store_ || is_foreign_ || !(changed_ || (ended && has_file_ && !says_ended_)))
    return !is_foreign_;

  // Workers must not wait for the disk.
  add_witnesses();
  Bytes records = std::exchange(unwritten_, {});
  std::map<std::uint64_t, Bytes> remains = std::exchange(remains_, {});
  changed_ = false;
  const bool has_progressed = std::exchange(has_progressed_, false);
  lock.unlock();
  try {
    write(std::move(records));
    Bytes snapshots;
    for (const auto& [run, contents] : remains) {
      append_record(snapshots, RecordKind::remains, run, contents);
    }
    store_->commit(snapshots, ended);
    has_file_ = true;
    says_ended_ = ended;
    failing_ = false;
    tell_monitor(rank_note::saved, has_progressed ? 1 : 0);
  } catch (const std::exception& error) {
    warn(error);
    lock.lock();
    std::erase_if(remains, [this](const auto& entry) { return !is_wanted(entry.first); });
    remains_.merge(remains);
    has_progressed_ |= has_progressed;
    changed_ = true;
  }
  return !failing_;
}

}  // namespace rivno::detail
