#include "size_slicer.hpp"

#include <algorithm>

namespace rivno::detail {

SizeSlicer::SizeSlicer(Pool& pool, int worker, Host& host, const SliceLimits& limits)
    : Slicer(pool, worker, host),
      limits_(limits),
      grain_(limits.grain, limits.items_a_thread * pool.shape.slots[worker].weight) {
  grain_.follow(pool.shape.grain.rule, pool.shape.all_workers);
}

void SizeSlicer::restart() {
  grain_.restart();
  rows_handed_at_ = host_.now();
}

bool SizeSlicer::next() {
  std::optional<Piece> piece = gives_up() ? std::nullopt : next_piece();
  if (!piece) return false;
  set_limit();
  descend(*piece, std::max(limit_, pool_.problem.leaf_size));
  take(std::move(*piece));
  return true;
}

void SizeSlicer::put_back(Piece rest) {
  items_ -= rest.size;
  pool_.push(worker_, std::span(&rest, 1), 0);
}

Loan SizeSlicer::withdraw() {
  Loan rest;
  close(pool_.withdraw(worker_, rest));
  return rest;
}

void SizeSlicer::take(Piece piece) {
  items_ = piece.size;
  batch.push_back(std::move(piece));
  // A loan's edges are small pieces, and a launch for each would leave the device empty.
  if (limits_.batch_pieces > 1 && items_ < limit_) {
    items_ += pool_.pop_more(worker_, limit_ - items_, limits_.batch_pieces, batch);
  }
  // Only now that it holds a piece, so that a victim never gives away its last.
  host_.poll(false);
}

void SizeSlicer::end(double seconds, double merge_seconds) {
  grain_.record(items_, seconds - merge_seconds, merge_seconds);
  pool_.note_done(worker_, items_);
  if (pool_.shape.has_gpus && pool_.shape.slots[worker_].device == WorkerSlot::cpu)
    grain_.revise_share(pool_.items_done(worker_));
  pool_.throughput().record(worker_, items_, seconds,
                            std::max(limits_.grain.least_items, pool_.problem.leaf_size));

  // Rows must not wait for the end of a range whose items have turned out slow.
  constexpr double rows_interval_seconds = 20e-3;
  if (!pool_.shape.steal_plan.streamed || host_.now() - rows_handed_at_ < rows_interval_seconds)
    return;
  rows_handed_at_ = host_.now();
  close(pool_.close_finished(worker_));
}

}  // namespace rivno::detail
