#include "slicer.hpp"

#include <algorithm>
#include <iterator>

#include "clock.hpp"

namespace rivno::detail {

Slicer::Slicer(const Workshop& shop, int worker, Executor executor)
    : Pace(shop.pool.demand()),
      shop_(shop),
      worker_(worker),
      executor_(std::move(executor)),
      grain_(executor_.appetite, shop.share),
      fold_(shop.work),
      cuts_(shop.pool.spare_cut_maker(worker)) {
  executor_.lane->seat(shop.shape.rank, worker);
  grain_.follow(shop.grain_rule, shop.shape.all_workers);
  if (shop.trusted_item_seconds > 0) grain_.trust(shop.trusted_item_seconds, 4);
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
  rows_handed_at_ = lap_began_;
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
  lap(work.user_splits);
  const double began = lap_began_;
  shop_.pool.note_pace(worker_, grain_.last_item_seconds(), began);
  double merge_seconds = 0;
  if (work.leaf_size > 0) {
    walk_leaves(std::move(piece));
  } else {
    batch_.push_back(std::move(piece));
    compute_batch();
    if (work.heavy_result) lap();
    fold_results();
    const double last_seconds = lap();
    if (work.heavy_result) merge_seconds = last_seconds;
  }
  grain_.record(items, lap_began_ - began - merge_seconds, merge_seconds);
  shop_.pool.note_done(worker_, items);
  if (shop_.shape.supply.streamed) hand_over_rows();
}

// Rows must not wait for the end of a stretch whose items have turned out slow.
void Slicer::hand_over_rows() {
  constexpr double interval_seconds = 20e-3;
  if (lap_began_ - rows_handed_at_ < interval_seconds) return;
  rows_handed_at_ = lap_began_;
  if (const auto finished = shop_.pool.close_finished(worker_)) {
    shop_.exchange.settle(fold_.finish(finished->first, finished->second, cuts_));
  }
}

void Slicer::slice_by_steps(Piece piece) {
  const Work& work = shop_.work;
  // While steps are slow or untried, or a neighbour starves, only the leaf in hand is kept back.
  const std::uint64_t steps = shop_.pool.hungry() ? 1 : steps_.budget();
  if (steps == 1) descend(piece, 0);
  poll_if_due();
  if (take_demand()) wanted_at_ = lap_began_;
  shown_at_ = lap_began_;
  begin_steps(steps);
  for (std::optional<Piece> next = std::move(piece); next; next = next_piece()) {
    if (next->leaf || work.mode == MergeMode::reproducible || executor_.batch_pieces > 1) {
      walk_leaves(std::move(*next));
    } else {
      parts_.clear();
      lane().walk(*next, *this, fold_.total(), parts_);
      if (!parts_.empty()) shop_.pool.push(worker_, parts_, 0);
      ++pieces_;
    }
    if (!walking_ || shop_.exchange.stopping()) break;
  }
  shop_.pool.note_done(worker_, walking_ ? steps_allowed_ - steps_left() : 0);
  lap();
}

void Slicer::begin_steps(std::uint64_t steps) {
  steps_allowed_ = steps;
  allow(static_cast<std::int64_t>(steps));
  walking_ = true;
}

// Showing a walk's private pieces to thieves costs as much as dozens of quick steps, so the walk
// goes on, with a pause for messages, for as long as nobody wants work.
bool Slicer::renew() {
  const std::uint64_t steps = steps_allowed_ - steps_left();
  steps_.record(steps, lap());
  shop_.pool.note_done(worker_, steps);
  walking_ = false;
  if (steps_allowed_ == 1 || steps_.budget() == 1) return false;
  if (lap_began_ - wanted_at_ < waiting::longest_private_seconds) return false;
  if (lap_began_ - shown_at_ > waiting::longest_private_seconds) return false;
  poll_if_due();
  if (take_demand()) {
    wanted_at_ = lap_began_;
    return false;
  }
  begin_steps(steps_.budget());
  return true;
}

// Goes left until the piece is small enough, and leaves each right part where thieves can get it.
void Slicer::descend(Piece& piece, std::uint64_t most_items) {
  while (piece.size > most_items && !shop_.exchange.stopping() && shop_.work.split(piece, parts_)) {
    piece = std::move(parts_.front());
    shop_.pool.push(worker_, std::span(parts_).subspan(1), piece.right_order);
  }
}

// Computes the leaves of `piece` one by one, or in batches. Where there are no sizes the pace may
// stop it, but only after a leaf, whose right cut divides what is finished from what goes back.
void Slicer::walk_leaves(Piece piece) {
  const Work& work = shop_.work;
  std::uint64_t last_right_order = 0;
  unwalked_.push_back(std::move(piece));
  for (bool more = true; more && !shop_.exchange.stopping();) {
    Piece next = std::move(unwalked_.back());
    unwalked_.pop_back();
    if (work.split(next, parts_)) {
      std::move(parts_.rbegin(), parts_.rend(), std::back_inserter(unwalked_));
      continue;
    }
    last_right_order = next.right_order;
    batch_.push_back(std::move(next));
    if (!work.sized || unwalked_.empty() || batch_.size() == executor_.batch_pieces) {
      if (work.sized) lap(work.user_splits);
      compute_batch();
      fold_results();
      if (work.sized) lap();
    }
    more = (work.sized || step()) && !unwalked_.empty();
  }
  std::ranges::reverse(unwalked_);
  if (!unwalked_.empty()) shop_.pool.push(worker_, unwalked_, last_right_order);
  unwalked_.clear();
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
  if (!shop_.polls_while_busy || !shop_.polls(worker_) ||
      lap_began_ - shop_.exchange.last_worker_poll() < waiting::poll_interval_seconds) {
    return;
  }
  lap(shop_.work.user_splits);
  shop_.exchange.try_poll(lap_began_);
  resume();
}

double Slicer::lap(bool busy) {
  const double now = now_seconds();
  const double seconds = now - std::exchange(lap_began_, now);
  if (busy) busy_seconds_ += seconds;
  longest_seconds_ = std::max(longest_seconds_, seconds);
  return seconds;
}

}  // namespace rivno::detail
