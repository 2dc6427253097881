#include "slicer.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

#include "clock.hpp"

namespace rivno::detail {

Slicer::Slicer(const Workshop& shop, int worker, Executor executor)
    : shop_(shop),
      worker_(worker),
      executor_(std::move(executor)),
      grain_(executor_.appetite, shop.share),
      fold_(shop.work),
      cuts_(shop.pool.spare_cut_maker(worker)) {
  executor_.lane->seat(shop.shape.rank, worker);
  if (shop.trusted_item_seconds > 0) grain_.trust(shop.trusted_item_seconds);
}

bool Slicer::slice() {
  std::optional<Piece> piece = next_piece();
  if (!piece) return false;
  if (shop_.work.sized) {
    slice_by_size(std::move(*piece));
  } else {
    slice_by_steps(std::move(*piece));
  }
  return true;
}

void Slicer::restart() {
  grain_.restart();
  steps_.restart();
  resume();
}

void Slicer::resume() { lap_began_ = now_seconds(); }

std::optional<Piece> Slicer::next_piece() {
  while (true) {
    Pool::Next next = shop_.pool.pop(worker_);
    if (!next.closed) {
      left_order_ = next.left_order;
      items_left_ = next.items_left;
      return std::move(next.piece);
    }
    shop_.exchange.settle(fold_.finish(next.closed->first, next.closed->second, cuts_));
  }
}

void Slicer::slice_by_size(Piece piece) {
  const Work& work = shop_.work;
  descend(piece, std::max(grain_.limit(items_left_), work.leaf_size));
  if (shop_.exchange.stopping()) return;
  const std::uint64_t items = piece.size;
  poll_if_due();
  shop_.pool.note_pace(worker_, grain_.last_item_seconds(), lap_began_);
  if (work.leaf_size > 0) {
    walk_leaves(std::move(piece), std::numeric_limits<std::uint64_t>::max());
    grain_.record(items, lap(), 0);
  } else {
    batch_.push_back(std::move(piece));
    compute_batch();
    const double before_merge = work.heavy_result ? lap() : 0;
    fold_results();
    const double rest = lap();
    grain_.record(items, work.heavy_result ? before_merge : rest, work.heavy_result ? rest : 0);
  }
  shop_.pool.note_done(worker_, items);
}

void Slicer::slice_by_steps(Piece piece) {
  const Work& work = shop_.work;
  const std::uint64_t budget = steps_.budget();
  // While steps are slow or untried, nothing is kept from thieves but the leaf in hand.
  if (budget == 1) descend(piece, 0);
  poll_if_due();
  std::uint64_t steps = 0;
  for (std::optional<Piece> next = std::move(piece); next; next = next_piece()) {
    if (next->leaf || work.mode == MergeMode::reproducible || executor_.batch_pieces > 1) {
      steps += walk_leaves(std::move(*next), budget - steps);
    } else {
      parts_.clear();
      steps += lane().walk(*next, budget - steps, fold_.total(), parts_);
      if (!parts_.empty()) shop_.pool.push(worker_, parts_, 0);
      ++pieces_;
    }
    if (steps >= budget) break;
  }
  steps_.record(steps, lap());
  shop_.pool.note_done(worker_, steps);
}

// Goes left until the piece is small enough, and leaves each right part where thieves can get it.
void Slicer::descend(Piece& piece, std::uint64_t most_items) {
  while (piece.size > most_items && !shop_.exchange.stopping() && shop_.work.split(piece, parts_)) {
    piece = std::move(parts_.front());
    shop_.pool.push(worker_, std::span(parts_).subspan(1), piece.right_order);
  }
}

// Computes the leaves of `piece` one by one, or in batches, until the steps reach `budget`. It
// stops only after a leaf, whose right cut then divides what is finished from what goes back.
std::uint64_t Slicer::walk_leaves(Piece piece, std::uint64_t budget) {
  std::uint64_t steps = 0;
  std::uint64_t last_right_order = 0;
  unwalked_.push_back(std::move(piece));
  while (!unwalked_.empty() && !shop_.exchange.stopping()) {
    Piece next = std::move(unwalked_.back());
    unwalked_.pop_back();
    ++steps;
    if (shop_.work.split(next, parts_)) {
      std::move(parts_.rbegin(), parts_.rend(), std::back_inserter(unwalked_));
      continue;
    }
    last_right_order = next.right_order;
    batch_.push_back(std::move(next));
    const bool last = steps >= budget || unwalked_.empty();
    if (last || batch_.size() == executor_.batch_pieces) {
      compute_batch();
      fold_results();
    }
    if (last) break;
  }
  std::ranges::reverse(unwalked_);
  if (!unwalked_.empty()) shop_.pool.push(worker_, unwalked_, last_right_order);
  unwalked_.clear();
  return steps;
}

void Slicer::compute_batch() {
  lane().compute(batch_, results_);
  pieces_ += batch_.size();
}

void Slicer::fold_results() {
  for (std::size_t i = 0; i < results_.size(); ++i) {
    fold_.add(std::move(results_[i]), left_order_, batch_[i].right_order);
  }
  batch_.clear();
  results_.clear();
}

// With the next piece already in hand, so that a lender never gives away its last.
void Slicer::poll_if_due() {
  constexpr double interval_seconds = 25e-6;
  if (!shop_.polls_while_busy || !shop_.polls(worker_) ||
      lap_began_ - shop_.exchange.last_worker_poll() < interval_seconds) {
    return;
  }
  lap();
  shop_.exchange.try_poll(lap_began_);
  resume();
}

double Slicer::lap() {
  const double now = now_seconds();
  const double seconds = now - std::exchange(lap_began_, now);
  busy_seconds_ += seconds;
  longest_seconds_ = std::max(longest_seconds_, seconds);
  return seconds;
}

}  // namespace rivno::detail
