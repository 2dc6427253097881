#include "size_slicer.hpp"

#include <algorithm>

namespace simulator {
namespace {

// How many pieces of at most `leaf_size` items halving gives.
std::uint64_t leaves_in(std::uint64_t items, std::uint64_t leaf_size) {
  std::uint64_t leaves = 1;
  while (items / leaves > leaf_size) leaves *= 2;
  return items / leaves == leaf_size ? leaves + items % leaves : leaves;
}

}  // namespace

SizeSlicer::SizeSlicer(const JobContext& context)
    : Slicer(context),
      grain_(balancer::cpu_grain_limits,
             double(context.setting.scenario.items) / context.setting.scenario.workers()) {
  grain_.follow(context.setting.scenario.grain.rule, context.setting.scenario.ranks);
}

bool SizeSlicer::begin() {
  std::optional<balancer::Piece> piece = next_piece();
  if (!piece) return false;
  descend(*piece, std::max(next_limit(*piece), context().setting.workload.leaf_size));
  take_on(*piece);
  return true;
}

bool SizeSlicer::proceed() {
  if (items_in_hand_ > 0) learn(std::exchange(items_in_hand_, 0), lap());
  return false;
}

std::uint64_t SizeSlicer::next_limit(const balancer::Piece& piece) {
  return grain_.limit(context().pool.stack().items() + piece.size);
}

void SizeSlicer::descend(balancer::Piece& piece, std::uint64_t most_items) {
  while (piece.size > most_items && go_left(piece)) {
  }
}

bool SizeSlicer::go_left(balancer::Piece& piece) {
  if (!split_off_first(piece)) return false;
  context().pool.stack().push(other_parts(), piece.right_order);
  return true;
}

void SizeSlicer::take_on(const balancer::Piece& piece) {
  const std::uint64_t leaf_size = context().setting.workload.leaf_size;
  poll_if_due();
  context().pool.note_pace(grain_.last_item_seconds(), lap_began());
  items_in_hand_ = piece.size;
  add_result(piece);
  count_items(piece.size);
  count_pieces(leaf_size > 0 ? leaves_in(piece.size, leaf_size) : 1);
  pay(first_item_of(piece), std::int64_t(piece.size));
}

std::unique_ptr<Slicer> slicer_by_size(const JobContext& context) {
  return std::make_unique<SizeSlicer>(context);
}

}  // namespace simulator
