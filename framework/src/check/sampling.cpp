#include "sampling.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <rivno/detail/guard.hpp>

#include "balancer/core/random.hpp"

namespace rivno::detail {
namespace {

// As many samples take every way through this many splits.
constexpr int counted_turns = 10;
constexpr std::uint64_t most_samples = (1 << counted_turns) + 2;

// Every rank tries these, so that their results can be compared.
constexpr std::uint64_t common_samples = 16;

/// The last pieces on the way to a leaf, or nothing if it is too deep. Samples 0 and 1 are the
/// problem's two ends, where most mistakes are.
std::deque<Piece> way_down(const Harness& harness, std::uint64_t sample, std::uint64_t seed) {
  constexpr std::size_t most_kept = 64;
  constexpr double most_seconds = 0.25;
  const WorkTimer timer;
  Random random(scramble(seed) + sample);
  std::deque<Piece> way;
  way.push_back(harness.work.root());
  for (int depth = 0;; ++depth) {
    std::vector<Piece> parts = harness.parts_of(way.back());
    if (parts.empty()) return way;
    if (depth > 64 && timer.seconds() > most_seconds) return {};
    // A tree node's own value is tried with the node.
    const int first = parts.front().leaf ? 1 : 0;
    const int choices = static_cast<int>(parts.size()) - first;
    int choice = random.below(choices);
    if (sample < 2) {
      choice = sample == 0 ? 0 : choices - 1;
    } else if (choices == 2 && depth < counted_turns) {
      choice = static_cast<int>((sample - 2) >> depth & 1U);
    }
    way.push_back(std::move(parts[first + choice]));
    if (way.size() > most_kept) way.pop_front();
  }
}

class Sampler {
 public:
  Sampler(Harness& harness, const SamplingPlan& plan, const Examiner& examine)
      : harness_(harness), plan_(plan), examine_(examine) {}

  CheckResults run() {
    // A rank passes over the pieces whose data it lacks, so then all go through the same ones.
    const bool shares = !harness_.work.has_needs;
    for (std::uint64_t i = 0; i < most_samples && !outcome_.violation; ++i) {
      if (is_late() && (!needs_more() || i >= 4)) break;
      const std::uint64_t sample =
          shares && i >= common_samples
              ? common_samples + (i - common_samples) * plan_.ranks + plan_.rank
              : i;
      // Most samples stay small, so that there can be many.
      attempt([&] { climb(way_down(harness_, sample, plan_.seed), i < 2 || i % 16 == 0); });
    }
    outcome_.coverage = harness_.coverage;
    if (outcome_.obstacle.empty()) outcome_.obstacle = "no leaf was found in time";
    return std::move(outcome_);
  }

 private:
  [[nodiscard]] bool is_late() const { return timer_.seconds() > plan_.seconds; }
  /// However slow the items, one piece of three of them is tried.
  [[nodiscard]] bool needs_more() const { return most_leaves_tried_ < 3; }

  // What an operator throws on a piece, it will throw in the run, where it is reported as usual.
  void attempt(const std::function<void()>& step) {
    std::string why;
    try {
      return step();
    } catch (const Unjudged& unjudged) {
      why = unjudged.why;
    } catch (...) {
      why = "its pieces throw: " + current_text();
    }
    if (outcome_.obstacle.empty()) outcome_.obstacle = why;
  }

  void climb(const std::deque<Piece>& way, bool goes_high) {
    for (auto piece = way.rbegin(); piece != way.rend(); ++piece) {
      const bool is_leaf = piece == way.rbegin();
      const auto [entry, is_new] = was_tried_.try_emplace(piece->path.text(), false);
      if (entry->second) continue;
      if (!is_leaf && (plan_.leaves_only || !(is_new || goes_high))) return;
      const std::uint64_t leaves = is_leaf ? 1 : quick_slices(*piece, goes_high);
      if (leaves == 0) return;
      if (std::optional<Violation> violation = examine_(*piece)) {
        return shrink(*piece, std::move(*violation));
      }
      entry->second = true;
      most_leaves_tried_ = std::max(most_leaves_tried_, leaves);
      ++harness_.coverage.pieces;
      harness_.coverage.most_items =
          std::max(harness_.coverage.most_items, harness_.work.sized ? piece->size : leaves);
    }
  }

  /// In how many slices the piece has proved quick, or 0. A part's time says little of its
  /// sibling's, and `compute` cannot be interrupted, so slices start from one item.
  std::uint64_t quick_slices(const Piece& piece, bool goes_high) {
    const bool sized = harness_.work.sized;
    const std::uint64_t few = sized ? 4 : 16;
    if (needs_more() && !harness_.has_more_leaves(piece, few)) return count_leaves(piece);
    const std::uint64_t most =
        std::min(harness_.most_items(), sized ? UINT64_MAX : plan_.most_leaves);
    if (is_late() || piece.size > most) return 0;
    if (sized) static_cast<void>(harness_.needs_of(piece));
    const double most_seconds = plan_.seconds * (goes_high ? 1e-2 : 3e-4);
    const WorkTimer timer;
    std::uint64_t slices = 0;
    std::uint64_t limit = 1;
    const auto try_slice = [&](const Piece& slice) {
      harness_.compute(slice);
      limit = std::max(limit,
                       std::min(2 * slice.size, piece.size / (harness_.work.has_needs ? 4 : 64)));
      return ++slices <= most && timer.seconds() < most_seconds;
    };
    return harness_.each_slice(piece, [&] { return limit; }, try_slice) ? slices : 0;
  }

  [[nodiscard]] std::uint64_t count_leaves(const Piece& piece) const {
    std::uint64_t leaves = 0;
    harness_.each_leaf(piece, [&](const Piece&) { return ++leaves > 0; });
    return leaves;
  }

  void shrink(const Piece& failing, Violation violation) {
    std::vector<Piece> parts = harness_.parts_of(failing);
    for (const Piece& part : parts) {
      std::optional<Violation> smaller;
      attempt([&] { smaller = examine_(part); });
      if (smaller) return shrink(part, std::move(*smaller));
    }
    violation.piece = text_of_piece(harness_.work, failing);
    violation.path = failing.path.text();
    violation.items = harness_.work.sized ? failing.size : count_leaves(failing);
    outcome_.add(std::move(violation));
  }

  Harness& harness_;
  const SamplingPlan& plan_;
  const Examiner& examine_;
  WorkTimer timer_;
  /// By split path. False for a piece that was passed over.
  std::map<std::string, bool> was_tried_;
  std::uint64_t most_leaves_tried_ = 0;
  CheckResults outcome_;
};

}  // namespace

CheckResults check_samples(Harness& harness, const SamplingPlan& plan, const Examiner& examine) {
  return Sampler(harness, plan, examine).run();
}

std::vector<Piece> scattered_leaves(const Harness& harness) {
  std::vector<Piece> leaves;
  for (std::uint64_t sample = 2; sample < 10 && !harness.work.has_needs; ++sample) {
    std::deque<Piece> way = way_down(harness, sample, 0);
    if (!way.empty()) leaves.push_back(std::move(way.back()));
  }
  return leaves;
}

}  // namespace rivno::detail
