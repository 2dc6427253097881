#include "data_slicer.hpp"

#include <algorithm>
#include <stdexcept>

namespace rivno::detail {

bool DataSlicer::next() {
  const bool was_blocked = is_blocked();
  if (!was_blocked) {
    const bool has_given_up = gives_up();
    if (!has_given_up && look_ahead()) {
      close(pool_.postpone(worker_));
      return true;
    }
    if (has_given_up || !take_next_piece()) {
      buffers_.release();
      in_use_ = nullptr;
      return false;
    }
  }

  const bool is_ready = buffers_.is_ready();
  if (is_ready && was_blocked) look_ahead();
  if (buffers_.has_fetch_by(host_.now())) host_.poll(true);
  if (!is_ready) return false;
  pool_.note_transfer_cost(worker_, {prefetcher_.pace().item_seconds(), in_use_->own_item_bytes,
                                     std::max(static_cast<double>(waiting_->size), 1.0)});
  take(*std::exchange(waiting_, std::nullopt));
  return true;
}

bool DataSlicer::take_next_piece() {
  waiting_ = next_piece();
  if (!waiting_) return false;
  Piece& piece = *waiting_;
  set_limit();
  descend(piece, compute_items());
  // A part of a piece may need what its whole did not.
  if (!buffers_.turn_to(piece)) {
    piece.buffer_set.reset();
    while (!pack(piece)) go_left(piece);
    if (!buffers_.turn_to(piece))
      throw std::logic_error("needs gave two different answers for one piece");
  }
  if (std::exchange(in_use_, piece.buffer_set.get()) != piece.buffer_set.get()) {
    if (const double seconds = buffers_.byte_seconds(); seconds > 0) pool_.note_link(seconds);
  }
  return true;
}

bool DataSlicer::look_ahead() {
  return prefetcher_.look(waiting_ ? &*waiting_ : nullptr, in_use_, host_.now());
}

bool DataSlicer::pack(Piece& piece) {
  const Problem& problem = pool_.problem;
  const DataCost whole = buffers_.weigh(piece);
  BufferSetLimits limits{buffers_.most_bytes(), pool_.shape.workers(), compute_items()};
  if (!is_buffer_set(piece.size, whole, limits) && problem.split(piece, halves_)) {
    if (pool_.shape.grain.rule == Grain::Rule::automatic)
      limits.least_bytes = amortised_bytes(buffers_.link_of(piece));
    const DataCost left = buffers_.weigh(halves_[0]);
    if (should_halve(piece.size, whole, left, buffers_.weigh(halves_[1]), limits)) return false;
  }
  piece.buffer_set = buffers_.order(piece, whole);
  return true;
}

void DataSlicer::end(double seconds, double merge_seconds) {
  SizeSlicer::end(seconds, merge_seconds);
  prefetcher_.pace().record(items(), seconds);
}

void DataSlicer::record(const Serializer& serializer, std::span<const Piece> held,
                        Segment& to) const {
  SizeSlicer::record(serializer, held, to);
  if (waiting_ && splitting_ == nullptr) serializer.add_piece(*waiting_, to);
}

}  // namespace rivno::detail
