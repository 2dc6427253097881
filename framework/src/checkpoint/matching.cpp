#include "matching.hpp"

#include <fmt/core.h>

namespace rivno::detail {

bool TimeShare::has_room() const { return spent_seconds_ < 1 + (now_seconds() - began_) / 200; }

std::optional<std::string> Matcher::difference_in_form(const Identity& old, const Identity& now) {
  const auto reproducible = [](const Identity& run) { return run.mode == MergeMode::reproducible; };
  if (old.task != now.task) return fmt::format("its task is {}, not {}", old.task, now.task);
  if (old.root != now.root) {
    return now.inputs->items > 0 ? "its inputs differ" : "its root differs";
  }
  if (reproducible(old) != reproducible(now)) {
    return fmt::format("it was run {} --reproducible", reproducible(old) ? "with" : "without");
  }
  if (old.mode != now.mode) return "only one of the two is commutative";
  if (old.grain != now.grain) return "under --reproducible, its --grain differs";
  return std::nullopt;
}

std::optional<std::string> Matcher::difference_in_inputs(const SavedRun& saved, const Identity& old,
                                                         const Identity& now, const Run& run) {
  if (old.parameters != now.parameters) {
    return "its parameters differ: the fingerprint, min_size, alignment or the bound's start";
  }
  if (!old.inputs) return std::nullopt;
  if (DataDigest::has_whole(old.inputs->data)) run.data.add_whole();
  if (auto found = run.data.difference(old.inputs->data, tolerance_, "now", "in the checkpoint")) {
    return found;
  }
  if (run.data.is_fingerprint()) return std::nullopt;

  if (saved.witness && (!saved.has_ended() || time_.has_room() || !is_trusted(now.task))) {
    const double began = now_seconds();
    std::string evidence;
    Match results = Match::unknown;
    try {
      results = try_witness(decode_witness(journal_.read(*saved.witness)), run, evidence);
    } catch (
        const OperatorError&) {  // NOLINT(bugprone-empty-catch): it need not be computed again.
    }
    time_.spend(now_seconds() - began);
    if (results == Match::different) return evidence;
    const std::lock_guard lock(mutex_);
    if (results == Match::same) trusted_.insert(now.task);
  }
  if (is_trusted(now.task)) return std::nullopt;

  // With nothing to show that they do not matter, any of the program's inputs may.
  if (old.inputs->arguments != now.inputs->arguments) {
    return fmt::format("the program's arguments were '{}' and are now '{}'",
                       journal_.arguments(old.inputs->arguments),
                       journal_.arguments(now.inputs->arguments));
  }
  if (old.inputs->root_values != now.inputs->root_values) {
    return "a value that from_root returned before it has changed";
  }
  return std::nullopt;
}

bool Matcher::is_trusted(const std::string& task) {
  const std::lock_guard lock(mutex_);
  return trusted_.contains(task);
}

Matcher::Match Matcher::try_witness(const Sample& witness, const Run& run,
                                    std::string& evidence) const {
  const double began = now_seconds();
  const std::optional<ValueTree> first = run.recompute(witness);
  if (!first) return Match::unknown;
  const std::optional<Difference> found = difference_of(witness.result, *first, {tolerance_});
  if (!found) {
    // Zero stays zero under most changes, and a leaf of a tree says nothing of the tree's shape.
    return run.work.sized && !is_all_zero(*first) ? Match::same : Match::unknown;
  }

  // A random piece differs too, and a rare event takes many repeats to show.
  constexpr int least_repeats = 20;
  constexpr int most_repeats = 200;
  for (int i = 0; i < least_repeats || (i < most_repeats && now_seconds() - began < 1); ++i) {
    const std::optional<ValueTree> again = run.recompute(witness);
    if (!again || difference_of(*first, *again, {tolerance_})) return Match::unknown;
  }
  evidence = fmt::format("a parameter or an input has changed, since {} gave {} and now gives {}",
                         run.work.name_items(piece_of_sample(run.work, witness), {}), found->one,
                         found->other);
  return Match::different;
}

}  // namespace rivno::detail
