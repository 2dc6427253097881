#include "slicer.hpp"

#include <algorithm>
#include <iterator>

namespace rivno::detail {

Slicer::Slicer(Pool& pool, int worker, Host& host)
    : pool_(pool),
      worker_(worker),
      host_(host),
      fold_(pool.problem),
      cuts_(pool.spare_cut_maker(worker)) {}

std::optional<Piece> Slicer::next_piece() {
  while (true) {
    Pool::Next next = pool_.pop(worker_);
    if (next.closed) {
      close(next.closed);
    } else if (next.piece && host_.is_cut_short()) {
      // Its range closes as usual, and so the job ends as usual, with less in its result.
      host_.leave_out(*next.piece);
    } else {
      left_order_ = next.left_order;
      items_left_ = next.items_left;
      return std::move(next.piece);
    }
  }
}

bool Slicer::gives_up() {
  if (!pool_.stands_aside(worker_)) return false;
  close(pool_.surrender(worker_));
  return true;
}

void Slicer::close(const std::optional<Cuts>& cuts) {
  if (!cuts) return;
  host_.flush_results();
  host_.settle(fold_.finish(cuts->first, cuts->second, cuts_));
}

void Slicer::descend(Piece& piece, std::uint64_t most_items) {
  while (piece.size > most_items && !host_.is_stopping() && go_left(piece)) {
  }
}

bool Slicer::go_left(Piece& piece) {
  if (!split(piece)) return false;
  piece = std::move(parts_.front());
  pool_.push(worker_, std::span(parts_).subspan(1), piece.right_order);
  return true;
}

bool Slicer::split(Piece& piece) {
  splitting_ = &piece;
  const bool has_parts = host_.try_split(piece, parts_);
  splitting_ = nullptr;
  piece.leaf = !has_parts;
  return has_parts;
}

void Slicer::fold_results(std::vector<Opaque>& results) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    fold_.add(std::move(results[i]), left_order_, batch[i].right_order);
  }
  batch.clear();
  results.clear();
}

void Slicer::begin_leaves() {
  std::move(batch.rbegin(), batch.rend(), std::back_inserter(unwalked_));
  batch.clear();
}

void Slicer::take_leaf() {
  while (true) {
    Piece next = std::move(unwalked_.back());
    unwalked_.pop_back();
    last_leaf_order_ = next.right_order;
    if (host_.is_stopping() || !split(next)) return batch.push_back(std::move(next));
    std::move(parts_.rbegin(), parts_.rend(), std::back_inserter(unwalked_));
  }
}

// The last leaf's right cut divides what is finished from what goes back.
void Slicer::end_leaves() {
  std::ranges::reverse(unwalked_);
  if (!unwalked_.empty()) pool_.push(worker_, unwalked_, last_leaf_order_);
  unwalked_.clear();
}

void Slicer::record(const Serializer& serializer, std::span<const Piece> held, Segment& to) const {
  fold_.record(serializer, to);
  for (const Piece& piece : held) serializer.add_piece(piece, to);
  for (const Piece& piece : batch) serializer.add_piece(piece, to);
  if (splitting_ != nullptr) serializer.add_piece(*splitting_, to);
  serializer.add_stack(unwalked_, to);
}

}  // namespace rivno::detail
