#include "worker_results.hpp"

#include <algorithm>

#include "base/clock.hpp"

namespace rivno::detail {

void WorkerResults::add(std::vector<Opaque>& results, double now) {
  if (serializer_ != nullptr && work_.mode != MergeMode::reproducible &&
      std::ranges::none_of(results, &Opaque::operator bool)) {
    results.clear();
    return keep_batch(now);
  }
  slicer_.fold_results(results);
  best_done_ = executor_.best_offered();
}

void WorkerResults::add_all(Opaque result) {
  if (result) slicer_.fold_result(std::move(result));
  held_pieces_.clear();
  best_done_ = executor_.best_offered();
}

void WorkerResults::flush() {
  if (work_.tallies()) saved_tally_ = take_tally();
  add_all(work_.tallies() ? Opaque{} : executor_.take_held());
}

void WorkerResults::keep_batch(double now) {
  for (Piece& piece : slicer_.batch) held_pieces_.emplace_back(std::move(piece)).buffer_set.reset();
  slicer_.batch.clear();
  constexpr std::size_t most_held_pieces = 1 << 18;
  if (now < held_until_ && held_pieces_.size() < most_held_pieces) return;
  // Taking a large tally is slow, and so are the next one's page faults. Together they must stay a
  // small part of the time.
  constexpr double least_seconds = 20e-3;
  constexpr double cost_ratio = 400;
  const double began = now_seconds();
  flush();
  if (work_.tallies()) executor_.start_tally();
  held_until_ = began + std::max(least_seconds, cost_ratio * (now_seconds() - began));
}

void WorkerResults::record(Segment& to) const {
  slicer_.record(*serializer_, work_.tallies() ? std::span<const Piece>() : held_pieces_, to);
}

void WorkerResults::record_past(RankSnapshot& to) const {
  to.best_done = std::max(to.best_done, best_done_);
  if (!work_.tallies()) return;
  Segment loose;
  serializer_->add_result(saved_tally_, 0, loose);
  serializer_->add_stack(held_pieces_, loose);
  std::ranges::move(loose.pieces, std::back_inserter(to.loose));
}

}  // namespace rivno::detail
