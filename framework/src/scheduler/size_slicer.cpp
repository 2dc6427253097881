#include "size_slicer.hpp"

#include <algorithm>

namespace rivno::detail {
namespace {

GrainLimits grain_limits_of(const WorkerDevice& device, const JobShape& shape) {
  if (device.gpu == nullptr) return cpu_grain_limits;
  return gpu_grain_limits(device.gpu->offer.width, shape.total_weight <= device.gpu->offer.weight);
}

}  // namespace

SizeSlicer::SizeSlicer(const JobContext& context, int worker, WorkerDevice device)
    : Slicer(context, worker, std::move(device)),
      limits_(grain_limits_of(device_, context.shape)),
      grain_(limits_, context.items_a_thread * context.shape.slots[worker].weight),
      costs_(context.shape.all_workers),
      batch_pieces_(device_.gpu != nullptr ? device_.gpu->offer.batch_pieces : 1) {
  grain_.follow(context.grain_rule, context.shape.all_workers);
}

bool SizeSlicer::slice() {
  if (context_.pool.stands_aside(worker_)) {
    give_up();
    return false;
  }
  std::optional<Piece> piece = next_piece();
  if (!piece) return false;
  const std::uint64_t limit = next_limit();
  descend(*piece, std::max(limit, context_.work.leaf_size));
  take_on(std::move(*piece), limit);
  if (context_.shape.steal_plan.streamed) hand_over_rows();
  return true;
}

void SizeSlicer::restart() {
  grain_.restart();
  const RunHistory& last = context_.history;
  const double worst =
      device_.gpu != nullptr ? last.worst_gpu_item_seconds : last.hints.worst_item_seconds;
  if (pieces_ == 0 && worst > 0) grain_.trust(worst, last.runs);
  resume();
  rows_handed_at_ = lap_began_;
}

std::uint64_t SizeSlicer::next_limit() {
  return grain_.limit(context_.pool.fair_items(worker_, items_left_));
}

double SizeSlicer::take_on(Piece piece, std::uint64_t limit) {
  const Work& work = context_.work;
  const SplitPath path = piece.path;
  const std::uint64_t first_items = piece.size;
  const bool divisible = !piece.leaf && piece.size > 1;
  std::uint64_t items = first_items;
  batch_.push_back(std::move(piece));
  // A loan's edges are small pieces, and a launch for each would leave the device empty.
  if (batch_pieces_ > 1 && items < limit) {
    items += context_.pool.pop_more(worker_, limit - items, batch_pieces_, batch_);
  }
  poll_if_due();
  lap_of_splits();
  const double began = lap_began_;
  context_.pool.note_pace(worker_, grain_.last_item_seconds(), began);
  const double merge_seconds = work.leaf_size > 0 ? compute_leaves() : compute_whole();
  const double seconds = lap_began_ - began;
  grain_.record(items, seconds - merge_seconds, merge_seconds);
  context_.pool.note_done(worker_, items);
  context_.pool.throughput().record(worker_, items, seconds,
                                    std::max(limits_.least_items, work.leaf_size));
  if (context_.shape.learns_layout) costs_.add(path, seconds);
  if (context_.profile != nullptr) {
    Extent extent = Extent::of(path);
    if (items > first_items) {
      extent.to = extent.from + (extent.to - extent.from) * double(items) /
                                    double(std::max<std::uint64_t>(first_items, 1));
    }
    context_.profile->note_piece(worker_, began, {seconds, items, path, 0, divisible}, extent);
  }
  return seconds;
}

// These two return the seconds that merging took, where that is worth knowing.
double SizeSlicer::compute_whole() {
  compute_batch();
  lap();
  fold_results();
  const double seconds = lap(&TimeAccount::merge_seconds);
  return context_.work.heavy_result ? seconds : 0;
}

double SizeSlicer::compute_leaves() {
  std::move(batch_.rbegin(), batch_.rend(), std::back_inserter(unwalked_));
  batch_.clear();
  while (!unwalked_.empty()) {
    batch_.push_back(next_leaf());
    if (!unwalked_.empty() && batch_.size() < batch_pieces_) continue;
    lap_of_splits();
    compute_whole();
  }
  return 0;
}

// Rows must not wait for the end of a range whose items have turned out slow.
void SizeSlicer::hand_over_rows() {
  constexpr double interval_seconds = 20e-3;
  if (lap_began_ - rows_handed_at_ < interval_seconds) return;
  rows_handed_at_ = lap_began_;
  if (const auto finished = context_.pool.close_finished(worker_)) settle(*finished);
}

void SizeSlicer::give_up() {
  if (const auto finished = context_.pool.surrender(worker_)) settle(*finished);
}

CostSamples SizeSlicer::take_cost_samples() {
  if (device_.gpu != nullptr || context_.work.start != Start::shared_root) return {};
  return {costs_.take(), grain_.worst_item_seconds()};
}

std::unique_ptr<Slicer> slicer_by_size(const JobContext& context, int worker, WorkerDevice device) {
  return std::make_unique<SizeSlicer>(context, worker, std::move(device));
}

}  // namespace rivno::detail
