#include "matching.hpp"

#include <fmt/format.h>

#include <iostream>

namespace rivno::detail {

bool TimeShare::has_room() const { return spent_seconds_ < 1 + (now_seconds() - began_) / 200; }

std::optional<std::string> Matcher::difference_in_form(const Identity& old, const Identity& now) {
  const auto reproducible = [](const Identity& run) { return run.mode == MergeMode::reproducible; };
  if (old.task != now.task) return fmt::format("its task is {}, not {}", old.task, now.task);
  if (old.root != now.root) {
    return now.inputs->items > 0 ? "its inputs differ" : "its whole problem differs";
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

  // Rank 0 may have no witness, and results may have been saved before the ranks were found to hold
  // different data.
  if (saved.remains) {
    const Bytes witness = decode_remains(journal_.read(*saved.remains)).snapshot.witness;
    std::string evidence;
    if (!witness.empty() && try_witness(decode_witness(witness), run, evidence) == Match::different)
      return evidence;
  }

  std::optional<std::string> change = change_of_inputs(*old.inputs, *now.inputs);
  const bool is_due = change || !saved.has_ended() || time_.has_room() || !is_trusted(now.task);
  if (!saved.witness || !is_due) return change;

  const double began = now_seconds();
  std::string evidence;
  const Match match = try_witness(decode_witness(journal_.read(*saved.witness)), run, evidence);
  time_.spend(now_seconds() - began);
  if (match == Match::different) return evidence;
  // With nothing to show that they do not matter, any of the program's inputs may.
  if (match == Match::unknown) return change;

  const std::lock_guard lock(mutex_);
  trusted_.insert(now.task);
  if (change && !std::exchange(has_told_of_change_, true)) {
    std::cerr << fmt::format(
        "rivno: {}, but a piece that was computed again gave its saved result, so the saved work "
        "is used; remove '{}' if the change affects other pieces\n",
        *change, journal_.path());
  }
  return std::nullopt;
}

std::optional<std::string> Matcher::change_of_inputs(const Identity::Inputs& old,
                                                     const Identity::Inputs& now) const {
  if (old.arguments != now.arguments) {
    return fmt::format("the program's arguments were '{}' and are now '{}'",
                       journal_.arguments(old.arguments), journal_.arguments(now.arguments));
  }
  if (old.root_values == now.root_values) return std::nullopt;
  return "a value that from_root returned has changed";
}

bool Matcher::is_trusted(const std::string& task) {
  const std::lock_guard lock(mutex_);
  return trusted_.contains(task);
}

Matcher::Match Matcher::try_witness(const Sample& witness, const Run& run,
                                    std::string& evidence) const try {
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
  evidence = fmt::format(
      "a parameter or an input has changed, since {} gave {} and now gives {} (if results hold a "
      "time or a host's name, give the run a fingerprint)",
      run.work.name_items(piece_of_sample(run.work, witness), {}), found->one, found->other);
  return Match::different;
} catch (const OperatorError&) {
  return Match::unknown;
}

}  // namespace rivno::detail
