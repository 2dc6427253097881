#include "worker.hpp"

#include <algorithm>

#include "balancer/policy/waiting.hpp"
#include "report/record.hpp"

namespace simulator {
namespace {

using Step = balancer::WorkStack::Step;

// How many pieces of at most `leaf_size` items halving gives.
std::uint64_t leaves_in(std::uint64_t items, std::uint64_t leaf_size) {
  std::uint64_t leaves = 1;
  while (items / leaves > leaf_size) leaves *= 2;
  return items / leaves == leaf_size ? leaves + items % leaves : leaves;
}

}  // namespace

Worker::Worker(const RankContext& context, balancer::Pool& pool, JobChannel& channel,
               BufferCache* cache, double& clock)
    : context_(context), pool_(pool), channel_(channel), clock_(clock) {
  record_.workers = context.computes() ? 1 : 0;
  const Scenario& scenario = context.scenario;
  const balancer::SliceLimits limits{.items_a_thread = double(scenario.items) / scenario.workers()};
  Host& host = *this;
  if (cache != nullptr) {
    buffers_ = worker_buffers(context, *cache, clock);
    with_data_ = std::make_unique<balancer::DataSlicer>(pool, 0, host, limits, *buffers_,
                                                        scenario.data.transfer);
    sized_ = with_data_.get();
  } else if (context.workload.sized) {
    plain_ = std::make_unique<balancer::SizeSlicer>(pool, 0, host, limits);
    sized_ = plain_.get();
  } else {
    by_steps_ = std::make_unique<balancer::StepSlicer>(pool, 0, host,
                                                       [this](std::uint64_t) { return lap(); });
  }
}

bool Worker::begin() { return sized_ != nullptr ? begin_by_size() : begin_by_steps(); }

bool Worker::begin_by_size() {
  if (!sized_->next()) return false;
  if (sized_->batch.empty()) return true;
  const std::uint64_t leaf_size = context_.workload.leaf_size;
  sized_->begin();
  count_pieces(leaf_size > 0 ? leaves_in(sized_->items(), leaf_size) : 1);
  compute_batch();
  return true;
}

// Each node is an event of its own, so that a thief can end the walk.
bool Worker::begin_by_steps() {
  std::optional<balancer::Piece> piece = by_steps_->next_piece();
  if (!piece) return false;
  by_steps_->begin_walk(by_steps_->budget());
  by_steps_->batch.push_back(std::move(*piece));
  count_pieces(1);
  visit_node();
  return true;
}

void Worker::visit_node() {
  by_steps_->begin_leaves();
  by_steps_->take_leaf();
  compute_batch();
}

bool Worker::proceed() {
  if (!std::exchange(is_in_slice_, false)) return false;
  if (sized_ != nullptr) {
    sized_->end(lap(), 0);
    return false;
  }
  if (by_steps_->step()) {
    if (by_steps_->unwalked().empty()) {
      if (std::optional<balancer::Piece> next = by_steps_->next_piece())
        by_steps_->batch.push_back(std::move(*next));
    }
    if (!by_steps_->unwalked().empty() || !by_steps_->batch.empty()) visit_node();
  }
  if (is_in_slice_) return true;
  by_steps_->end_leaves();
  by_steps_->end_walk();
  return false;
}

void Worker::compute_batch() {
  balancer::Slicer& slicer =
      sized_ != nullptr ? static_cast<balancer::Slicer&>(*sized_) : *by_steps_;
  const balancer::Piece& piece = slicer.batch.front();
  results_.push_back(context_.workload.compute(piece));
  const TimedPiece timed{context_.take_seconds(), sized_ != nullptr ? first_item_of(piece) : 0,
                         std::int64_t(piece.size)};
  slicer.fold_results(results_);
  is_in_slice_ = true;
  record_.items += timed.items;
  record_.busy_seconds += timed.seconds;
  clock_ += timed.seconds;

  std::vector<TimedPiece>& longest = context_.log.longest;
  if (longest.size() == report::most_long_pieces) {
    if (timed.seconds <= longest.back().seconds) return;
    longest.pop_back();
  }
  longest.insert(
      std::ranges::upper_bound(longest, timed.seconds, std::greater(), &TimedPiece::seconds),
      timed);
}

void Worker::count_pieces(std::uint64_t pieces) {
  record_.pieces += pieces;
  clock_ += double(pieces) * context_.scenario.costs.piece_seconds;
}

void Worker::restart() {
  sized_ != nullptr ? sized_->restart() : by_steps_->restart();
  if (!buffers_) return;
  may_fetch_ = false;
  pool_.scan(0, [this](const balancer::Piece& piece) {
    may_fetch_ |= buffers_->weigh(piece).remote_bytes > 0;
    return Step::next;
  });
}

double Worker::quiet_seconds() {
  if (may_fetch_) return 0;
  constexpr std::size_t most_pieces = 32;
  // Closing the open range may send a result.
  std::size_t pieces = std::min(pool_.open_pieces(0), most_pieces);
  double seconds = 0;
  pool_.scan(0, [&](const balancer::Piece& piece) {
    if (pieces-- == 0) return Step::stop;
    seconds += context_.workload.least_seconds(piece);
    return Step::next;
  });
  if (by_steps_) {
    for (const balancer::Piece& piece : by_steps_->unwalked())
      seconds += context_.workload.least_seconds(piece);
  }
  return seconds * context_.slowness;
}

void Worker::settle(std::vector<balancer::PartialResult> partials) {
  for (balancer::PartialResult& partial : partials) channel_.settle(std::move(partial));
}

void Worker::poll(bool urgent) {
  const bool is_due = context_.scenario.ranks > 1 && lap_began_ - channel_.last_worker_poll() >=
                                                         balancer::waiting::poll_interval_seconds;
  if (!urgent && !is_due) return;
  channel_.poll_as_worker(clock_);
  resume();
}

}  // namespace simulator
