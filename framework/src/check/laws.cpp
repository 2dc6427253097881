#include "laws.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <rivno/detail/guard.hpp>

#include "arrays/source.hpp"
#include "work/work_serializer.hpp"

namespace rivno::detail {
namespace {

// An element's type is not known. The first is a harmless index, and the others are a large number,
// a large negative one, and white space.
constexpr std::array<Filling, 4> fillings{{{1, 0}, {0x47, 0x47}, {0xc7, 0xc7}, {'\n', '\n'}}};

/// They differ, but by no more than the rounding of their largest number.
bool differ_by_remainder(ValueTreeView one, ValueTreeView other) {
  Tolerance rounding{1e-13};
  rounding.widen_to_largest(one);
  return difference_of(one, other, {}) && !difference_of(one, other, rounding);
}

/// A result that can be used more than once. Merging takes its operands, and a result need not be
/// copyable, so each use loads it anew.
struct Operand {
  Bytes bytes;
  double score = no_score;
};

class Trial {
 public:
  Trial(Harness& harness, const Piece& piece)
      : harness_(harness),
        work_(harness.work),
        piece_(piece),
        whole_(harness.compute(piece)),
        parts_(harness.parts_of(piece)) {}

  /// Throws the Violation. The piece has been computed once, so whatever throws now breaks a law
  /// too.
  void run() {
    try {
      try_repeats();
      if (work_.has_needs) try_ranges();
      try_travel();
      if (!parts_.empty()) try_parts();
    } catch (const OperatorError& error) {
      violation(fmt::format("  result: {}\n  then {} threw{}{}: {}\n",
                            text_of(tree_of_result(work_, whole_.result)), error.operation,
                            error.place.empty() ? "" : " at ", error.place, error.what()));
    }
  }

 private:
  void begin(Tested what, const char* law) {
    harness_.coverage.mark(what);
    law_ = law;
  }
  [[noreturn]] void violation(std::string evidence) const {
    throw Violation{.law = law_, .evidence = std::move(evidence)};
  }
  void require_alike(const PieceOutput& one, std::string_view name, const PieceOutput& other,
                     std::string_view other_name) {
    if (const auto found = harness_.difference(piece_, one, other)) {
      violation(evidence_of(*found, name, other_name) + advice(*found, one, other));
    }
  }
  [[nodiscard]] std::string advice(const Difference& found, const PieceOutput& one,
                                   const PieceOutput& other) const {
    if (found.is_slight) return "  if that is only rounding, raise --check-tolerance\n";
    const ValueTree tree = tree_of_result(work_, one.result);
    const bool is_struct = !tree.empty() && Mark(tree.front()) == Mark::group;
    if (!is_struct || work_.are_equal(one.result, one.result).has_value()) return "";
    if (found.is_in_real && differ_by_remainder(tree, tree_of_result(work_, other.result))) {
      return "  if that is the remainder of a compensated sum, give the result an == that allows "
             "for it\n";
    }
    return has_mark(tree, Mark::list)
               ? "  if they are equal but for their layout, give the result an ==\n"
               : "";
  }

  [[nodiscard]] ValueTree tree_of_parts(const std::vector<Piece>& parts) const {
    ValueTreeBuilder builder;
    Writer writer(builder);
    builder.enter(Viewer::Nest::group, nullptr, nullptr);
    for (const Piece& part : parts) work_.save_piece(writer, part.value);
    builder.leave();
    return std::move(builder.tree);
  }

  void try_repeats() {
    begin(Tested::repeats, "splitting a piece again must give the same parts");
    if (const auto found =
            difference_of(tree_of_parts(parts_), tree_of_parts(harness_.parts_of(piece_)), {})) {
      violation(evidence_of(*found, "first", "again"));
    }
    law_ = "computing a piece again must give the same result";
    require_alike(whole_, "first", harness_.compute(piece_), "again");
  }

  void try_ranges() {
    begin(Tested::ranges, "a piece must touch only the ranges that it declared");
    for (const Filling filling : fillings) {
      const PieceOutput amid = harness_.compute(piece_, {.outside = filling});
      if (amid.stray_access) {
        violation(fmt::format("  declared: {}\n  but it:   {}\n", amid.stray_access->declared,
                              amid.stray_access->touched));
      }
      if (const auto found = harness_.difference(piece_, whole_, amid)) {
        violation(declared() +
                  evidence_of(*found, "with zeros outside", "with other values there"));
      }
    }
    law_ = "a piece must set all that it writes, and not read it first; or use updates";
    if (const auto found = harness_.difference(
            piece_, whole_, harness_.compute(piece_, {.unwritten = fillings[1]}))) {
      violation(declared() + evidence_of(*found, "over zeros", "over other values"));
    }
    if (parts_.size() < 2) return;
    law_ = "no piece may read or write what another writes";
    if (const auto both =
            find_conflict(harness_.needs_of(parts_[0]), harness_.needs_of(parts_[1]))) {
      violation(fmt::format("  left part:  {}\n  right part: {}\n", describe(both->first),
                            describe(both->second)));
    }
  }

  [[nodiscard]] std::string declared() const {
    std::string list;
    for (const Need& need : harness_.needs_of(piece_)) {
      list += (list.empty() ? "" : ", ") + describe(need);
    }
    return "  declared: " + list + '\n';
  }

  void try_travel() {
    begin(Tested::travels, "a result must survive serialisation");
    const Opaque& sent = whole_.result;
    const Opaque loaded = serializer_.unpack(serializer_.pack(sent, true), true);
    const auto find = [&](bool with_members) {
      return difference_of(tree_of_result(work_, sent, with_members),
                           tree_of_result(work_, loaded, with_members), {});
    };
    // With a NaN in it, a value does not equal even itself.
    const bool has_equality = work_.are_equal(sent, sent) == true;
    if (!has_equality || work_.are_equal(sent, loaded) == false) {
      if (const auto found = find(false)) violation(evidence_of(*found, "saved", "loaded"));
      if (const auto found = find(true)) {
        violation(evidence_of(*found, "saved", "loaded") +
                  "  each struct is shown as what serialize writes, and then its plain members\n");
      }
      if (has_equality) {
        const std::string text = text_of(tree_of_result(work_, sent));
        violation(evidence_of({text, text, ""}, "saved", "loaded") +
                  "  their == finds a difference, in something that serialize leaves out\n");
      }
    }
    if (!work_.name_piece(piece_.value).empty()) return;
    law_ = "a piece must survive serialisation";
    const Piece copy = harness_.sent_copy(piece_);
    const Difference texts{text_of_piece(work_, piece_), text_of_piece(work_, copy), ""};
    if (texts.one != texts.other) violation(evidence_of(texts, "saved", "loaded"));
    require_alike(whole_, "its result", harness_.compute(copy), "its copy's");
  }

  Operand operand_of(const PieceOutput& made) const {
    return {serializer_.pack(made.result, true), made.score};
  }
  [[nodiscard]] Opaque load(const Operand& operand) const {
    return serializer_.unpack(operand.bytes, true);
  }
  [[nodiscard]] Opaque fold(std::span<const Operand> operands) const {
    Opaque sum;
    for (const Operand& operand : operands) sum = work_.merge(std::move(sum), load(operand));
    return sum;
  }
  /// With a bound, any of the solutions that are best may be the result.
  [[nodiscard]] bool is_tie(double one, double other) const {
    return work_.shared.has_bound() && one == other;
  }

  void try_parts() {
    const char* const of_parts = "computing a piece whole must equal merging its parts";
    begin(Tested::parts, of_parts);
    std::vector<Operand> operands;
    PieceOutput merged;
    for (const Piece& part : parts_) {
      PieceOutput made = harness_.compute(part);
      operands.push_back(operand_of(made));
      merged.result = work_.merge(std::move(merged.result), std::move(made.result));
      std::ranges::move(made.outputs, std::back_inserter(merged.outputs));
    }
    law_ = "a result must survive serialisation";
    require_alike(merged, "its parts merged", {fold(operands)}, "loaded, then merged");
    if (work_.mode == MergeMode::commutative) try_commuting(operands);
    try_associating(operands);

    law_ = of_parts;
    lay_out(merged);
    if (work_.sized && work_.shared.has_bound()) {
      // The whole has pruned its right part by what it found in its left.
      const bool ties = whole_.score != no_score && is_tie(operands[0].score, operands[1].score);
      if (ties || !harness_.difference(piece_, whole_, merged)) return;
      merged = harness_.compute_in_turn(parts_);
      lay_out(merged);
    }
    require_alike(whole_, "whole", merged, "merged");
    if (!work_.sized || !work_.tallies()) return;
    law_ = "accumulating two pieces in one tally must equal merging their own tallies";
    PieceOutput one_tally = harness_.compute_in_turn(parts_);
    lay_out(one_tally);
    if (!work_.shared.has_bound()) require_alike(one_tally, "one tally", merged, "merged");
  }

  /// Puts the parts' outputs into the ranges of the whole.
  void lay_out(PieceOutput& merged) const {
    if (!work_.has_needs) return;
    std::vector<Output> ranges = Sandbox(harness_.needs_of(piece_), {}).outputs();
    for (Output& range : ranges) {
      for (const Output& part : merged.outputs) range.overlay(part);
    }
    merged.outputs = std::move(ranges);
  }

  void try_commuting(std::span<const Operand> operands) {
    begin(Tested::commutative, "merge must be commutative, as the task declares");
    for (std::size_t i = 1; i < std::min<std::size_t>(operands.size(), 4); ++i) {
      const Operand& a = operands[i - 1];
      const Operand& b = operands[i];
      if (is_tie(a.score, b.score)) continue;
      require_alike({work_.merge(load(a), load(b))}, "merge(a, b)", {work_.merge(load(b), load(a))},
                    "merge(b, a)");
    }
  }

  // Only neighbours are merged, since a task may rely on that.
  void try_associating(std::vector<Operand> operands) {
    for (std::size_t i = parts_.size(); i-- > 0 && operands.size() < 3;) {
      std::vector<Operand> finer;
      for (const Piece& part : harness_.parts_of(parts_[i])) {
        finer.push_back(operand_of(harness_.compute(part)));
      }
      if (finer.empty()) continue;
      const auto place = operands.erase(operands.begin() + std::ptrdiff_t(i));
      operands.insert(place, finer.begin(), finer.end());
    }
    if (operands.size() < 3) return;
    begin(Tested::associative, "merge must be associative");
    const std::span<const Operand> all = operands;
    const std::size_t third = all.size() / 3;
    const auto a = [&] { return fold(all.first(all.size() - 2 * third)); };
    const auto b = [&] { return fold(all.last(2 * third).first(third)); };
    const auto c = [&] { return fold(all.last(third)); };
    require_alike({work_.merge(work_.merge(a(), b()), c())}, "merge(merge(a, b), c)",
                  {work_.merge(a(), work_.merge(b(), c()))}, "merge(a, merge(b, c))");
  }

  Harness& harness_;
  const Work& work_;
  WorkSerializer serializer_{work_};
  const Piece& piece_;
  PieceOutput whole_;
  std::vector<Piece> parts_;
  const char* law_ = "";
};

}  // namespace

std::optional<Violation> broken_law(Harness& harness, const Piece& piece) {
  try {
    Trial(harness, piece).run();
    return std::nullopt;
  } catch (Violation& violation) {
    return std::move(violation);
  }
}

void compare_ranks(const Work& work, std::vector<Sample>& samples, std::vector<Sample> more,
                   double tolerance, CheckResults& results) {
  Tolerance allowed{tolerance};
  for (const Sample& sample : samples) allowed.widen_to(sample.result);
  for (Sample& other : more) {
    const auto same = std::ranges::find(samples, other.path, &Sample::path);
    if (same == samples.end()) {
      if (samples.size() < most_compared_samples) samples.push_back(std::move(other));
    } else if (const auto found = difference_of(same->result, other.result, allowed)) {
      results.add(Violation{
          "every rank must give the same result for a piece",
          text_of_piece(work, piece_of_sample(work, other)), other.path.text(), other.size,
          evidence_of(*found, fmt::format("rank {}", same->rank),
                      fmt::format("rank {}", other.rank)) +
              "  the ranks hold different data; share rank 0's with runtime.from_root\n"});
    }
  }
}

}  // namespace rivno::detail
