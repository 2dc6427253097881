#include "slicer.hpp"

#include <algorithm>
#include <iterator>

#include "exit_guard.hpp"

namespace rivno::detail {

Slicer::Slicer(const Workshop& shop, int worker, Executor executor)
    : shop_(shop),
      worker_(worker),
      executor_(std::move(executor)),
      fold_(shop.work),
      cuts_(shop.pool.spare_cut_maker(worker)),
      timesheet_(shop.timesheets[worker]) {
  executor_.lane->seat(shop.shape.rank, worker, shop.work.beacon);
}

std::optional<Piece> Slicer::next_piece() {
  while (true) {
    Pool::Next next = shop_.pool.pop(worker_);
    if (next.closed) {
      settle(*next.closed);
    } else if (next.piece && shop_.work.beacon.is_stopped()) {
      // Its stretch closes as usual, and so the job ends as usual, with less in its result.
      shop_.work.beacon.leave_open(next.piece->priority);
    } else {
      left_order_ = next.left_order;
      items_left_ = next.items_left;
      return std::move(next.piece);
    }
  }
}

void Slicer::settle(const std::pair<Cut, Cut>& cuts) {
  if (!shop_.work.tallies) take_held();
  std::vector<Span> spans = fold_.finish(cuts.first, cuts.second, cuts_);
  withhold(spans);
  shop_.exchange.settle(std::move(spans), take_findings());
}

void Slicer::take_held() {
  if (shop_.work.tallies) {
    bank_ = take_tally();
  } else if (Opaque held = lane().take_held()) {
    fold_.add(std::move(held), left_order_, 0);
  }
  held_pieces_.clear();
  note_folded();
}

void Slicer::keep_batch() {
  for (Piece& piece : batch_) held_pieces_.emplace_back(std::move(piece)).parcel.reset();
  constexpr std::size_t most_held_pieces = 1 << 18;
  if (lap_began_ < held_until_ && held_pieces_.size() < most_held_pieces) return;
  // Taking a large tally is slow, and so are the next one's page faults. Together they must stay a
  // small part of the time.
  constexpr double least_seconds = 20e-3;
  constexpr double cost_ratio = 400;
  const double began = now_seconds();
  take_held();
  if (shop_.work.tallies) lane().start_tally();
  held_until_ = began + std::max(least_seconds, cost_ratio * (now_seconds() - began));
}

void Slicer::record(const Scribe& scribe, Segment& to) const {
  fold_.record(scribe, to);
  if (!shop_.work.tallies) {
    for (const Piece& piece : held_pieces_) scribe.add_piece(piece, to);
  }
  for (const Piece& piece : batch_) scribe.add_piece(piece, to);
  if (splitting_ != nullptr) scribe.add_piece(*splitting_, to);
  scribe.add_stack(unwalked_, to);
}

void Slicer::record_past(const Scribe& scribe, Share& to) const {
  to.best_done = std::max(to.best_done, best_done_);
  if (!shop_.work.tallies) return;
  Segment loose;
  scribe.add_result(bank_, 0, loose);
  scribe.add_stack(held_pieces_, loose);
  std::ranges::move(loose.relics, std::back_inserter(to.loose));
}

void Slicer::descend(Piece& piece, std::uint64_t most_items) {
  while (piece.size > most_items && !shop_.exchange.stopping() && go_left(piece)) {
  }
}

// In a tree, splitting is the work, and may take as long as any piece.
bool Slicer::split(Piece& piece) {
  splitting_ = &piece;
  bool has_parts = false;
  away([&] { has_parts = shop_.work.try_split(piece, parts_); });
  splitting_ = nullptr;
  piece.leaf = !has_parts;
  return has_parts;
}

bool Slicer::go_left(Piece& piece) {
  if (!split(piece)) return false;
  piece = std::move(parts_.front());
  shop_.pool.push(worker_, std::span(parts_).subspan(1), piece.right_order);
  return true;
}

Piece Slicer::next_leaf() {
  while (true) {
    Piece next = std::move(unwalked_.back());
    unwalked_.pop_back();
    if (shop_.exchange.stopping() || !split(next)) return next;
    std::move(parts_.rbegin(), parts_.rend(), std::back_inserter(unwalked_));
  }
}

void Slicer::compute_batch() {
  // Splitting ends when the job does, so the batch may hold a piece of any size.
  if (shop_.exchange.stopping()) return;
  const auto launch = [&] { lane().compute(batch_, results_); };
  away([&] { executor_.gpu != nullptr ? executor_.gpu->occupy(launch) : compute_on_cpu(); });
  pieces_ += batch_.size();
}

// A CPU's batch is one piece.
void Slicer::compute_on_cpu() {
  const Piece& piece = batch_.front();
  const InOperator running(&shop_.work, &piece);
  std::vector<PieceSampler*> samplers;
  // Only a worker's first piece has a tally to itself.
  if (!shop_.work.tallies || pieces_ == 0) {
    std::ranges::copy_if(shop_.samplers, std::back_inserter(samplers), &PieceSampler::wants_piece);
  }
  const double began = samplers.empty() ? 0 : now_seconds();
  lane().compute(batch_, results_);
  // A piece that has seen a stop may have left off.
  if (samplers.empty() || shop_.work.beacon.wants_no_more()) return;

  const double seconds = now_seconds() - began;
  if (shop_.work.tallies) results_.front() = lane().take_tally();
  for (PieceSampler* const sampler : samplers) sampler->add(piece, results_.front(), seconds);
}

void Slicer::fold_results() {
  const bool is_held = shop_.desks != nullptr && shop_.work.mode != MergeMode::reproducible &&
                       std::ranges::none_of(results_, &Opaque::operator bool);
  if (is_held) {
    keep_batch();
  } else {
    for (std::size_t i = 0; i < results_.size(); ++i) {
      fold_.add(std::move(results_[i]), left_order_, batch_[i].right_order);
    }
    note_folded();
  }
  batch_.clear();
  results_.clear();
}

void Slicer::poll_if_due() {
  if (!shop_.polls_while_busy || !shop_.polls(worker_) ||
      lap_began_ - shop_.exchange.last_worker_poll() < waiting::poll_interval_seconds) {
    return;
  }
  poll();
}

void Slicer::poll() {
  lap_of_splits();
  shop_.exchange.try_poll(lap_began_);
  pass(&TimeAccount::communication_seconds);
}

void Slicer::pass(Activity done) {
  lap_began_ = now_seconds();
  timesheet_.book(done, lap_began_);
}

double Slicer::lap(Activity done) {
  const double began = lap_began_;
  pass(done);
  const double seconds = lap_began_ - began;
  if (done != &TimeAccount::overhead_seconds) busy_seconds_ += seconds;
  longest_seconds_ = std::max(longest_seconds_, seconds);
  return seconds;
}

double Slicer::lap_of_steps(std::uint64_t steps) {
  const double began = lap_began_;
  const double seconds = lap();
  shop_.pool.note_done(worker_, steps);
  // A walk yields after any step, so a long one was one step that could not be divided.
  if (shop_.notes != nullptr) shop_.notes->note_piece(worker_, began, {seconds, steps, {}});
  return seconds;
}

}  // namespace rivno::detail
