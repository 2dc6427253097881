#include "slicer.hpp"

#include <algorithm>
#include <iterator>

#include "mpi/exit_guard.hpp"

namespace rivno::detail {

Slicer::Slicer(const JobContext& context, int worker, WorkerDevice device)
    : context_(context),
      worker_(worker),
      device_(std::move(device)),
      fold_(context.work),
      cuts_(context.pool.spare_cut_maker(worker)),
      counter_(context.counters[worker]) {
  device_.executor->attach(context.shape.rank, worker, context.work.shared);
}

std::optional<Piece> Slicer::next_piece() {
  while (true) {
    Pool::Next next = context_.pool.pop(worker_);
    if (next.closed) {
      settle(*next.closed);
    } else if (next.piece && context_.work.shared.is_stopped()) {
      // Its range closes as usual, and so the job ends as usual, with less in its result.
      context_.work.shared.leave_open(next.piece->priority);
    } else {
      left_order_ = next.left_order;
      items_left_ = next.items_left;
      return std::move(next.piece);
    }
  }
}

void Slicer::settle(const std::pair<Cut, Cut>& cuts) {
  if (!context_.work.tallies) take_held();
  std::vector<PartialResult> partials = fold_.finish(cuts.first, cuts.second, cuts_);
  withhold(partials);
  context_.channel.settle(std::move(partials), take_cost_samples());
}

void Slicer::take_held() {
  if (context_.work.tallies) {
    saved_tally_ = take_tally();
  } else if (Opaque held = executor().take_held()) {
    fold_.add(std::move(held), left_order_, 0);
  }
  held_pieces_.clear();
  note_folded();
}

void Slicer::keep_batch() {
  for (Piece& piece : batch_) held_pieces_.emplace_back(std::move(piece)).buffer_set.reset();
  constexpr std::size_t most_held_pieces = 1 << 18;
  if (lap_began_ < held_until_ && held_pieces_.size() < most_held_pieces) return;
  // Taking a large tally is slow, and so are the next one's page faults. Together they must stay a
  // small part of the time.
  constexpr double least_seconds = 20e-3;
  constexpr double cost_ratio = 400;
  const double began = now_seconds();
  take_held();
  if (context_.work.tallies) executor().start_tally();
  held_until_ = began + std::max(least_seconds, cost_ratio * (now_seconds() - began));
}

void Slicer::record(const Serializer& serializer, Segment& to) const {
  fold_.record(serializer, to);
  if (!context_.work.tallies) {
    for (const Piece& piece : held_pieces_) serializer.add_piece(piece, to);
  }
  for (const Piece& piece : batch_) serializer.add_piece(piece, to);
  if (splitting_ != nullptr) serializer.add_piece(*splitting_, to);
  serializer.add_stack(unwalked_, to);
}

void Slicer::record_past(const Serializer& serializer, RankSnapshot& to) const {
  to.best_done = std::max(to.best_done, best_done_);
  if (!context_.work.tallies) return;
  Segment loose;
  serializer.add_result(saved_tally_, 0, loose);
  serializer.add_stack(held_pieces_, loose);
  std::ranges::move(loose.pieces, std::back_inserter(to.loose));
}

void Slicer::descend(Piece& piece, std::uint64_t most_items) {
  while (piece.size > most_items && !context_.channel.stopping() && go_left(piece)) {
  }
}

// In a tree, splitting is the work, and may take as long as any piece.
bool Slicer::split(Piece& piece) {
  splitting_ = &piece;
  bool has_parts = false;
  away([&] { has_parts = context_.work.try_split(piece, parts_); });
  splitting_ = nullptr;
  piece.leaf = !has_parts;
  return has_parts;
}

bool Slicer::go_left(Piece& piece) {
  if (!split(piece)) return false;
  piece = std::move(parts_.front());
  context_.pool.push(worker_, std::span(parts_).subspan(1), piece.right_order);
  return true;
}

Piece Slicer::next_leaf() {
  while (true) {
    Piece next = std::move(unwalked_.back());
    unwalked_.pop_back();
    if (context_.channel.stopping() || !split(next)) return next;
    std::move(parts_.rbegin(), parts_.rend(), std::back_inserter(unwalked_));
  }
}

void Slicer::compute_batch() {
  // Splitting ends when the job does, so the batch may hold a piece of any size.
  if (context_.channel.stopping()) return;
  const auto launch = [&] { executor().compute(batch_, results_); };
  away([&] { device_.gpu != nullptr ? device_.gpu->occupy(launch) : compute_on_cpu(); });
  pieces_ += batch_.size();
}

// A CPU's batch is one piece.
void Slicer::compute_on_cpu() {
  const Piece& piece = batch_.front();
  const InOperator running(&context_.work, &piece);
  std::vector<PieceSampler*> samplers;
  // Only a worker's first piece has a tally to itself.
  if (!context_.work.tallies || pieces_ == 0) {
    std::ranges::copy_if(context_.samplers, std::back_inserter(samplers),
                         &PieceSampler::wants_piece);
  }
  const double began = samplers.empty() ? 0 : now_seconds();
  executor().compute(batch_, results_);
  // A piece that has seen a stop may have left off.
  if (samplers.empty() || context_.work.shared.wants_no_more()) return;

  const double seconds = now_seconds() - began;
  if (context_.work.tallies) results_.front() = executor().take_tally();
  for (PieceSampler* const sampler : samplers) sampler->add(piece, results_.front(), seconds);
}

void Slicer::fold_results() {
  const bool is_held = context_.safepoints != nullptr &&
                       context_.work.mode != MergeMode::reproducible &&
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
  if (!context_.polls_while_busy || !context_.polls(worker_) ||
      lap_began_ - context_.channel.last_worker_poll() < waiting::poll_interval_seconds) {
    return;
  }
  poll();
}

void Slicer::poll() {
  lap_of_splits();
  context_.channel.try_poll(lap_began_);
  pass(&TimeAccount::communication_seconds);
}

void Slicer::pass(Activity done) {
  lap_began_ = now_seconds();
  counter_.book(done, lap_began_);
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
  context_.pool.note_done(worker_, steps);
  // A walk yields after any step, so a long one was one step that could not be divided.
  if (context_.profile != nullptr)
    context_.profile->note_piece(worker_, began, {seconds, steps, {}});
  return seconds;
}

}  // namespace rivno::detail
