#include "run_checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/core/demangle.hpp>
#include <iostream>
#include <rivno/detail/guard.hpp>

#include "arrays/source.hpp"
#include "scheduler/job.hpp"
#include "work/all_reduce.hpp"

namespace rivno::detail {
namespace {

Failure unsaveable(std::string_view what) {
  return {fmt::format("--checkpoint cannot save {}", what), Failure::Kind::checkpoint};
}

}  // namespace

RunCheckpoint::RunCheckpoint(Checkpointer& checkpointer, const RunOptions& options,
                             bool is_submitted, bool takes_partial)
    : checkpointer_(checkpointer),
      journal_(checkpointer.journal()),
      options_(options),
      is_submitted_(is_submitted),
      run_(journal_.number_run()),
      hash_of_root_values_(journal_.hash_of_root_values()),
      kept_root_values_(checkpointer.root_values().take()),
      saved_job_(std::make_shared<Checkpointer::SavedJob>(run_, takes_partial)) {}

Work* RunCheckpoint::begin(Work& work, DataDigest& data, MakeRecompute make_recompute) {
  if (work.start == Start::own_root || work.only_writes) {
    throw unsaveable(
        "for_each or parallel_for, whose effects it cannot see; use transform or map, or leave out "
        "--checkpoint");
  }
  work_ = &work;
  serializer_.emplace(work);
  data_ = &data;
  make_recompute_ = std::move(make_recompute);
  work.is_saved = true;
  if (!journal_.is_on_this_rank() && std::ranges::count(work.idle_ranks, 0) > 0)
    takes_samples_ = allows_witness();
  std::vector<Need> needs;
  if (work.has_needs) work.list_needs(work.root(), needs);
  refuse_saved_writes(work, needs);

  if (!may_be_saved()) {
    if (journal_.is_on_this_rank()) start_saving();
    return nullptr;
  }
  lookup_ = std::make_unique<AllReduce<Saved>>(
      [this] { return journal_.is_on_this_rank() ? look_up() : Saved{}; }, [](Saved&, Saved&&) {});
  lookup_->stamp_value(work.fingerprint);
  return lookup_.get();
}

Identity RunCheckpoint::identity() const {
  Digest parameters = work_->parameters();
  if (!parameters.is_whole) {
    throw unsaveable(
        "a fingerprint with an unordered container or a struct that may hold padding; use tuples "
        "and ordered containers");
  }
  Writer{parameters}(options_.fingerprint, options_.min_size, options_.alignment,
                     work_->shared.bound(), work_->shared.score(1));
  const Grain grain = checkpointer_.options().grain;
  const bool grain_counts =
      work_->mode == MergeMode::reproducible && work_->sized && grain.rule == Grain::Rule::fixed;
  const RowStream* const stream = work_->row_stream();
  const std::uint64_t items = stream != nullptr ? stream->items().size() : 0;
  return {boost::core::demangle(work_->type_name),
          (stream != nullptr ? stream->digest_of_inputs(items) : work_->root_digest).hash,
          parameters.hash,
          work_->mode,
          grain_counts ? grain.items : 0,
          {{items, journal_.hash_of_arguments(), hash_of_root_values_, data_->bytes()}},
          kept_root_values_};
}

// With a bound, what a piece gives depends on when it runs.
bool RunCheckpoint::allows_witness() const {
  return !data_->is_fingerprint() && !work_->shared.has_bound();
}

void RunCheckpoint::start_saving() {
  if (TimeShare& hashing = checkpointer_.hashing(); hashing.has_room()) {
    const double began = now_seconds();
    data_->add_whole();
    hashing.spend(now_seconds() - began);
  }
  journal_.note_identity(run_, identity(), true);
  takes_samples_ = allows_witness();
  if (RowStream* const stream = work_->row_stream()) {
    stream->on_arrival = [this](const RowBlock& block) { save_rows(block); };
  }
}

RunCheckpoint::Saved RunCheckpoint::look_up() {
  const SavedRun* const saved = journal_.saved(run_);
  if (saved == nullptr) return start_saving(), Saved{};
  is_in_checkpoint_ = true;
  const Identity old = decode_identity(journal_.read(saved->identity));
  const bool is_forgiven = match(*saved, old);

  Saved found;
  if (saved->result) found.result = journal_.read(*saved->result);
  if (saved->failure) found.failure = journal_.read(*saved->failure);
  const auto result = saved->result ? decode_result(found.result) : SavedResult{};
  const auto failure = saved->failure ? decode_failure(found.failure) : SavedFailure{};
  const bool was_cut_short = result.shared_state.stop == Stop::time_limit ||
                             failure.failure.kind == Failure::Kind::stopped;
  had_ended_ = saved->has_ended();
  if (was_cut_short && goes_on(std::min(result.time_limit, failure.time_limit))) {
    if (!is_submitted_) journal_.discard_after(run_);
    found = {};
  }

  bool is_open = found.result.empty() && found.failure.empty();
  if (RowStream* const stream = work_->row_stream()) {
    // Its result is longer than the one that later runs had, even if all the new rows fail.
    const bool has_grown = old.inputs && old.inputs->items < stream->items().size();
    if (has_grown && found.failure.empty() && std::exchange(had_ended_, false))
      journal_.discard_after(run_);
    restore_rows(*saved, found.failure.empty() ? std::optional(UINT64_MAX) : failure.rows_passed);
    is_open |= !stream->missing_pieces().empty();
    found.result.clear();
  } else if (is_open && saved->remains) {
    whole_remains_ = journal_.read(*saved->remains);
    Remains open = decode_remains(whole_remains_);
    journal_.note_resumed(run_, open.snapshot);
    for (PackedPiece& piece : open.snapshot.pieces) {
      if (piece.done) piece.value = {};
    }
    open.snapshot.witness.clear();
    found.remains = encode(open);
  }

  if (is_open) start_saving();
  if (is_forgiven && !is_open) journal_.note_identity(run_, identity(), false);
  // An earlier job ended this run, and a restart of this one must find its own values here.
  if (!is_forgiven && !is_open && old.inputs && !kept_root_values_.empty() &&
      old.kept_root_values != kept_root_values_) {
    Identity kept = old;
    kept.kept_root_values = kept_root_values_;
    journal_.note_identity(run_, kept, false);
  }
  if (is_forgiven) journal_.note_witness(run_, {});
  return found;
}

bool RunCheckpoint::match(const SavedRun& saved, const Identity& old) {
  Identity now = identity();
  // Inputs that have only grown at the end keep their rows.
  if (old.inputs && old.inputs->items < now.inputs->items) {
    now.root = work_->row_stream()->digest_of_inputs(old.inputs->items).hash;
  }
  if (const auto difference = Matcher::difference_in_form(old, now)) refuse(*difference);

  const auto difference = checkpointer_.matcher().difference_in_inputs(
      saved, old, now, {*work_, *data_, make_recompute_()});
  if (difference && !checkpointer_.options().resume_anyway) refuse(*difference, true);
  return difference.has_value();
}

// Where the program went on to other runs, it must take the same path, unless it now allows more.
bool RunCheckpoint::goes_on(double old_time_limit) const {
  if (old_time_limit == unknown_time_limit) return false;
  return is_submitted_ || !journal_.has_runs_after(run_) || options_.time_limit == 0 ||
         options_.time_limit > old_time_limit;
}

void RunCheckpoint::restore_rows(const SavedRun& saved, std::optional<std::uint64_t> rows_passed) {
  RowStream& stream = *work_->row_stream();
  std::vector<SavedRows> blocks;
  std::uint64_t rows = 0;
  for (const auto& [items, place] : saved.rows) {
    rows += items.size();
    blocks.push_back({items, [this, &stream, place = place] {
                        try {
                          const Bytes contents = journal_.read(place);
                          Reader reader(decode_rows(contents).rows);
                          Opaque block = stream.load_rows(reader);
                          require_all_read(reader);
                          return block;
                        } catch (...) {
                          refuse("a row cannot be loaded: " + current_text());
                        }
                      }});
  }
  stream.restore(std::move(blocks), rows_passed.value_or(rows));
}

void RunCheckpoint::save_rows(const RowBlock& block) {
  const RowStream& stream = *work_->row_stream();
  if (stream.failed_items(block.rows).size() == block.items.size()) return;
  if (std::exchange(had_ended_, false)) journal_.discard_after(run_);
  Bytes rows;
  Writer writer(rows);
  stream.save_rows(writer, block.rows);
  journal_.note_rows(run_, {block.items, rows});
}

void RunCheckpoint::refuse(const std::string& difference, bool may_be_ignored) {
  journal_.leave_untouched();
  throw Failure{
      fmt::format(
          "the checkpoint '{}' is from another problem: in run {}, {}. Remove the file to "
          "start afresh{}",
          journal_.path(), run_ + 1, difference,
          may_be_ignored ? ", or add --rivno-resume-anyway to go on from it regardless" : ""),
      Failure::Kind::checkpoint};
}

bool RunCheckpoint::restore(Opaque saved) {
  saved_ = std::move(saved.as<Saved>());
  // A sink gets its rows again first.
  if (!saved_.failure.empty() && work_->row_stream() == nullptr) {
    throw decode_failure(saved_.failure).failure;
  }
  return !saved_.result.empty();
}

Opaque RunCheckpoint::result() {
  const SavedResult saved = decode_result(saved_.result);
  work_->shared.adopt(saved.shared_state);
  try {
    return saved.value ? serializer_->unpack(*saved.value, true) : Opaque{};
  } catch (...) {
    refuse("a result cannot be loaded: " + current_text());
  }
}

std::vector<Piece> RunCheckpoint::remains(bool on_gpus) {
  if (saved_.remains.empty()) return {};
  const bool with_results = !whole_remains_.empty();
  const Remains remains = decode_remains(with_results ? whole_remains_ : saved_.remains);
  whole_remains_ = saved_.remains = Bytes();
  if (work_->mode == MergeMode::reproducible && remains.on_gpus != on_gpus) {
    refuse(fmt::format("under --reproducible, it began on {}", on_gpus ? "CPUs" : "GPUs"));
  }
  work_->shared.adopt({remains.snapshot.best_done});
  try {
    return serializer_->unpack(remains.snapshot, with_results);
  } catch (...) {
    refuse("a piece or a result cannot be loaded: " + current_text());
  }
}

void RunCheckpoint::before_start(Job& job, InitialWork& initial) {
  initial.resumed = remains(job.spec.has_gpus);
  checkpointer_.add_job(saved_job_, job);
}

void RunCheckpoint::on_change(JobProtocol& protocol) {
  checkpointer_.note_change(*saved_job_, protocol);
}

// The first piece is often a special case, such as item 0, so the eighth takes its place.
bool RunCheckpoint::wants_sample() {
  constexpr std::uint64_t last_choice = 8;
  if (!takes_samples_ || (has_witness_ && pieces_.load(std::memory_order_relaxed) >= last_choice))
    return false;
  return std::has_single_bit(++pieces_);
}

void RunCheckpoint::on_sample(const Piece& piece, const Opaque& result, double seconds) {
  constexpr std::size_t most_piece_bytes = 1 << 20;
  const RowStream* const stream = work_->row_stream();
  if (seconds >= 1 || (stream != nullptr && stream->has_failed_row(result))) return;
  const Sample witness = sample_of(*work_, piece, result);
  if (witness.piece.size() > most_piece_bytes) return;
  journal_.is_on_this_rank() ? journal_.note_witness(run_, encode(witness))
                             : checkpointer_.note_witness(*saved_job_, encode(witness));
  has_witness_ = true;
}

void RunCheckpoint::end(const Opaque& result, bool is_final) {
  if (!saved_.failure.empty()) throw decode_failure(saved_.failure).failure;
  if (!is_final) return journal_.seal();
  if (!journal_.wants(run_)) return;
  try {
    const Bytes value = result ? serializer_->pack(result, true) : Bytes{};
    journal_.note_result(
        run_, {work_->shared.shared_state(), result ? std::optional<ByteView>(value) : std::nullopt,
               options_.time_limit});
  } catch (...) {
    // The other ranks have returned, so it is too late to fail.
    journal_.seal();
    std::cerr << fmt::format(
        "rivno: warning: checkpoints end before run {}, whose result cannot be saved: {}\n",
        run_ + 1, current_text());
  }
}

void RunCheckpoint::fail(const Failure& failure, bool is_final) {
  if (failure.kind == Failure::Kind::checkpoint) {
    if (is_in_checkpoint_) journal_.leave_untouched();
  } else if (failure.kind != Failure::Kind::suspended) {
    const RowStream* const stream = work_ != nullptr ? work_->row_stream() : nullptr;
    const std::uint64_t rows_passed = stream != nullptr ? stream->items_passed() : 0;
    is_final ? journal_.note_failure(run_, {failure, options_.time_limit, rows_passed})
             : journal_.seal();
  }
}

void RunCheckpoint::discard() {
  journal_.discard(run_);
  journal_.discard_after(run_);
  journal_.save(false);
}

}  // namespace rivno::detail
