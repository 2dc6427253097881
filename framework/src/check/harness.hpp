// Computes pieces aside from their run: on private data, with a private bound, and on one thread.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <rivno/detail/work.hpp>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/cpu_time.hpp"
#include "check_results.hpp"
#include "sandbox.hpp"
#include "values/sample.hpp"

namespace rivno::detail {

/// Thrown for a piece of which nothing can be said.
struct Unjudged {
  std::string why;
};

/// All that computing a piece has made.
struct PieceOutput {
  Opaque result;
  std::vector<Output> outputs{};
  /// The best with which it improved the bound.
  double score = no_score;
  /// Looked for only where there is poison outside.
  std::optional<Sandbox::StrayAccess> stray_access{};
};

/// The time that this thread has had, or a quarter of the time that has passed if that is more. So
/// a busy machine takes little from a check, and a task that sleeps does not draw it out.
class WorkTimer {
 public:
  [[nodiscard]] double seconds() const;

 private:
  double thread_began_ = thread_cpu_seconds();
  double began_ = now_seconds();
};

/// An Interval or a Box as such, and any other piece by its value tree.
std::string text_of_piece(const Work& work, const Piece& piece);
/// Lines for a violation: the two values under their names, and where they differ.
std::string evidence_of(const Difference& difference, std::string_view one, std::string_view other);

class Harness {
 public:
  Harness(Work& its_work, int rank, double tolerance);

  /// Nothing for a leaf.
  [[nodiscard]] std::vector<Piece> parts_of(const Piece& piece) const;
  /// Shows `visit` the pieces that `compute` would get, from the left: those of at most `limit()`
  /// items, or leaves. False if `visit` has returned false.
  bool each_slice(const Piece& piece, const std::function<std::uint64_t()>& limit,
                  const std::function<bool(const Piece&)>& visit) const;
  bool each_leaf(const Piece& piece, const std::function<bool(const Piece&)>& visit) const;
  [[nodiscard]] bool has_more_leaves(const Piece& piece, std::uint64_t than) const;

  /// A piece with a size in one call, and one without as its worker would.
  PieceOutput compute(const Piece& piece, Poison poison = {});
  /// As one worker would: into one tally, and each piece with the bound that the last has left.
  PieceOutput compute_in_turn(std::span<const Piece> pieces);
  /// Gives the piece's data to `executor`, and calls `launch`.
  PieceOutput on_executor(Executor& executor, const Piece& piece,
                          const std::function<Opaque()>& launch);
  [[nodiscard]] std::vector<Need> needs_of(const Piece& piece) const;

  /// Throws where loading does not take exactly what saving gave.
  [[nodiscard]] Piece sent_copy(const Piece& piece) const;

  /// Of two things that were made of `piece`: in their results, or else in their outputs. Where
  /// rounding may be the cause, it allows for the size of what the piece's parts and `others` give.
  std::optional<Difference> difference(const Piece& piece, const PieceOutput& one,
                                       const PieceOutput& other,
                                       const std::function<std::vector<Piece>()>& others = {});

  /// Rounding errors grow with a piece, and a `float` has little room for them.
  [[nodiscard]] std::uint64_t most_items() const { return has_floats_ ? 1 << 10 : 1 << 20; }

  Work& work;
  Coverage coverage;

 private:
  Executor& cpu();
  void begin_call();
  void add_call(const Piece& piece, Poison poison, PieceOutput& to);
  PieceOutput gather(const std::function<void(PieceOutput&)>& calls);
  Opaque walk(const Piece& piece);
  Tolerance tolerance_for(const Piece& piece, const std::vector<Piece>& others);

  int rank_;
  double tolerance_;
  std::optional<AtomicSharedState> shared_;
  std::unique_ptr<Executor> cpu_;
  bool has_floats_ = false;
};

/// It computes on the thread that calls it, with an executor that lasts until its last copy goes.
Recompute recompute_aside(Work& work, int rank);

}  // namespace rivno::detail
