#include "harness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <rivno/detail/guard.hpp>
#include <rivno/detail/row_stream.hpp>

#include "arrays/source.hpp"
#include "work/work_serializer.hpp"

namespace rivno::detail {
namespace {

// Far more than a sampled piece has, unless its splits do not repeat.
constexpr std::uint64_t most_walk_steps = 1 << 22;

Unjudged endless() { return {"a piece seems to split without end"}; }

class CountedSteps final : public StepCounter {
 public:
  CountedSteps() : StepCounter(no_demand) { allow(most_walk_steps); }

 private:
  static inline const std::atomic<std::uint32_t> no_demand = 0;

  bool renew() override { return false; }
};

}  // namespace

double WorkTimer::seconds() const {
  return std::max(thread_cpu_seconds() - thread_began_, (now_seconds() - began_) / 4);
}

std::string text_of_piece(const Work& work, const Piece& piece) {
  std::string name = work.name_piece(piece.value);
  if (!name.empty()) return name;
  ValueTreeBuilder builder;
  Writer writer(builder);
  work.save_piece(writer, piece.value);
  return text_of(builder.tree);
}

std::string evidence_of(const Difference& difference, std::string_view one,
                        std::string_view other) {
  const std::size_t width = std::max(one.size(), other.size()) + 1;
  std::string lines =
      fmt::format("  {:{}} {}\n  {:{}} {}\n", std::string(one) + ':', width, difference.one,
                  std::string(other) + ':', width, difference.other);
  if (!difference.place.empty()) lines += "  they differ " + difference.place + '\n';
  return lines;
}

Harness::Harness(Work& its_work, int rank, double tolerance)
    : work(its_work), rank_(rank), tolerance_(tolerance) {
  begin_call();
}

std::vector<Piece> Harness::parts_of(const Piece& piece) const {
  std::vector<Piece> parts;
  if (!work.sized || piece.size > 0) work.try_split(piece, parts);
  return parts;
}

bool Harness::each_slice(const Piece& piece, const std::function<std::uint64_t()>& limit,
                         const std::function<bool(const Piece&)>& visit) const {
  std::vector<Piece> stack;
  const auto take = [&](const Piece& next) {
    std::vector<Piece> parts;
    if (!work.sized || next.size > limit()) parts = parts_of(next);
    std::move(parts.rbegin(), parts.rend(), std::back_inserter(stack));
    return !parts.empty() || visit(next);
  };
  if (!take(piece)) return false;
  for (std::uint64_t steps = 0; !stack.empty(); ++steps) {
    if (steps > most_walk_steps) throw endless();
    const Piece next = std::move(stack.back());
    stack.pop_back();
    if (!take(next)) return false;
  }
  return true;
}

bool Harness::each_leaf(const Piece& piece, const std::function<bool(const Piece&)>& visit) const {
  return each_slice(piece, [] { return 0; }, visit);
}

bool Harness::has_more_leaves(const Piece& piece, std::uint64_t than) const {
  return !each_leaf(piece, [&](const Piece&) { return than-- > 0; });
}

Executor& Harness::cpu() {
  if (!cpu_) cpu_ = work.open_cpu();
  cpu_->attach(rank_, 0, *shared_);
  return *cpu_;
}

// Splitting sees the work's own bound, which nothing changes before its job starts.
void Harness::begin_call() {
  shared_.emplace();
  if (!work.shared.has_bound()) return;
  shared_->set({work.shared.bound(), work.shared.score(1) > 0 ? Goal::maximum : Goal::minimum});
}

std::vector<Need> Harness::needs_of(const Piece& piece) const {
  std::vector<Need> needs;
  work.list_needs(piece, needs);
  if (fits_sandbox(needs)) return needs;
  throw Unjudged{"no rank holds all that a piece reads, or that is too much to copy; try one rank"};
}

void Harness::add_call(const Piece& piece, Poison poison, PieceOutput& to) {
  const Sandbox sandbox(needs_of(piece), poison);
  const double bound = shared_->bound();
  std::vector<Opaque> results;
  cpu().bind(sandbox.bindings());
  cpu().compute({&piece, 1}, results);
  // It may have left off anywhere.
  if (shared_->is_stopped()) throw Unjudged{"its pieces stop the run"};
  if (shared_->bound() != bound) to.score = std::max(to.score, shared_->score(shared_->bound()));
  to.result = work.merge(std::move(to.result), std::move(results.front()));
  std::ranges::move(sandbox.outputs(), std::back_inserter(to.outputs));
  if (poison.outside.first != 0) to.stray_access = sandbox.stray_access();
}

PieceOutput Harness::gather(const std::function<void(PieceOutput&)>& calls) {
  PieceOutput made;
  try {
    begin_call();
    calls(made);
    if (work.tallies()) made.result = cpu().take_tally();
  } catch (...) {
    // It may hold half of a tally or of a walk.
    cpu_.reset();
    throw;
  }
  return made;
}

PieceOutput Harness::compute(const Piece& piece, Poison poison) {
  return gather([&](PieceOutput& to) {
    if (work.walk_pieces > 1 && !piece.leaf) {
      to.result = walk(piece);
      return;
    }
    each_slice(
        piece, [] { return UINT64_MAX; },
        [&](const Piece& slice) {
          begin_call();
          add_call(slice, poison, to);
          return true;
        });
  });
}

// Only this way leads through a tree's `visit_batch`.
Opaque Harness::walk(const Piece& piece) {
  CountedSteps steps;
  Opaque total;
  std::vector<Piece> rest;
  cpu().walk({&piece, 1}, steps, total, rest);
  if (!rest.empty()) throw endless();
  return total;
}

PieceOutput Harness::compute_in_turn(std::span<const Piece> pieces) {
  return gather([&](PieceOutput& to) {
    for (const Piece& piece : pieces) add_call(piece, {}, to);
  });
}

PieceOutput Harness::on_executor(Executor& executor, const Piece& piece,
                                 const std::function<Opaque()>& launch) {
  const Sandbox sandbox(needs_of(piece), {});
  begin_call();
  executor.attach(rank_, 0, *shared_);
  executor.bind(sandbox.bindings());
  Opaque result = launch();
  if (shared_->is_stopped()) throw Unjudged{"its pieces stop the run"};
  return {std::move(result), sandbox.outputs()};
}

Piece Harness::sent_copy(const Piece& piece) const {
  const WorkSerializer serializer(work);
  return {serializer.unpack(serializer.pack(piece.value, false), false), piece.path, piece.size,
          piece.right_order, piece.leaf};
}

Tolerance Harness::tolerance_for(const Piece& piece, const std::vector<Piece>& others) {
  Tolerance tolerance{tolerance_};
  const auto widen = [&](const Piece& part) {
    tolerance.widen_to(tree_of_result(work, compute(part).result));
  };
  std::ranges::for_each(parts_of(piece), widen);
  std::ranges::for_each(others, widen);
  int leaves = 0;
  each_leaf(piece, [&](const Piece& leaf) {
    widen(leaf);
    return ++leaves < 32;
  });
  return tolerance;
}

std::optional<Difference> Harness::difference(const Piece& piece, const PieceOutput& one,
                                              const PieceOutput& other,
                                              const std::function<std::vector<Piece>()>& others) {
  const ValueTree first = tree_of_result(work, one.result);
  const ValueTree second = tree_of_result(work, other.result);
  std::optional<Difference> found = difference_of(first, second, {tolerance_});
  // Looking through every large result would halve the number of samples.
  if (found || coverage.pieces < 16) {
    has_floats_ |= has_mark(first, Mark::real, 4) || has_mark(first, Mark::guess, 4);
    if (has_mark(first, Mark::unseen)) coverage.mark(Tested::partly);
  }
  if (found && found->is_in_real && has_floats_ && has_more_leaves(piece, most_items())) {
    throw Unjudged{"its pieces are too large for the rounding of a float"};
  }
  if (found && one.result && other.result && work.are_equal(one.result, other.result) == true) {
    found.reset();
  }
  if (found && found->is_in_real && tolerance_ > 0) {
    found = difference_of(first, second,
                          tolerance_for(piece, others ? others() : std::vector<Piece>{}));
  }
  for (std::size_t i = 0; !found && i < std::min(one.outputs.size(), other.outputs.size()); ++i) {
    if (one.outputs[i].elements == other.outputs[i].elements) continue;
    const ValueTree elements = tree_of(one.outputs[i]);
    Tolerance tolerance{tolerance_};
    tolerance.widen_to_largest(elements);
    found = difference_of(elements, tree_of(other.outputs[i]), tolerance);
    if (!found) continue;
    found->place +=
        (found->place.empty() ? "in what it " : " of what it ") + describe(one.outputs[i].need);
  }
  return found;
}

Recompute recompute_aside(Work& work, int rank) {
  return [harness = std::make_shared<Harness>(work, rank, 0)](const Sample& sample) {
    std::optional<ValueTree> result;
    try {
      const PieceOutput made = harness->compute(piece_of_sample(harness->work, sample));
      const RowStream* const stream = harness->work.row_stream();
      if (stream != nullptr && stream->has_failed_row(made.result)) return result;
      result = shorten(tree_of_result(harness->work, made.result));
    } catch (const Unjudged&) {  // NOLINT(bugprone-empty-catch)
    }
    return result;
  };
}

}  // namespace rivno::detail
