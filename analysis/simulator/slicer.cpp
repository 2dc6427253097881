#include "slicer.hpp"

#include <algorithm>
#include <rivno/balancer/grain.hpp>
#include <rivno/balancer/waiting.hpp>

namespace simulator {
namespace {

// How many pieces of at most `leaf_size` items halving gives.
std::uint64_t leaves_in(std::uint64_t items, std::uint64_t leaf_size) {
  std::uint64_t leaves = 1;
  while (items / leaves > leaf_size) leaves *= 2;
  return items / leaves == leaf_size ? leaves + items % leaves : leaves;
}

class SizeSlicer final : public Slicer {
 public:
  explicit SizeSlicer(const Workshop& its_shop)
      : Slicer(its_shop),
        grain_(balancer::cpu_appetite,
               double(shop().setting.scenario.items) / shop().setting.scenario.ranks) {
    grain_.follow(shop().setting.scenario.grain.rule, shop().setting.scenario.ranks);
  }

  bool begin() override {
    std::optional<balancer::Piece> piece = next_piece();
    if (!piece) return false;
    balancer::WorkStack& stack = shop().pool.stack();
    const std::uint64_t leaf_size = shop().setting.workload.leaf_size;
    const std::uint64_t most = std::max(grain_.limit(stack.items() + piece->size), leaf_size);
    while (piece->size > most && split_off_first(*piece)) {
      stack.push(other_parts(), piece->right_order);
    }
    poll_if_due();
    shop().pool.note_pace(grain_.last_item_seconds(), lap_began());
    items_in_hand_ = piece->size;
    add_result(*piece);
    count_pieces(leaf_size > 0 ? leaves_in(piece->size, leaf_size) : 1);
    pay();
    return true;
  }

  bool proceed() override {
    if (items_in_hand_ > 0) grain_.record(std::exchange(items_in_hand_, 0), lap(), 0);
    return false;
  }

  void restart() override { grain_.restart(); }

 private:
  balancer::GrainControl grain_;
  std::uint64_t items_in_hand_ = 0;
};

}  // namespace

Slicer::Slicer(const Workshop& shop)
    : shop_(shop), fold_(shop.setting.workload), cuts_(shop.setting.cut_maker(3)) {}

std::optional<balancer::Piece> Slicer::next_piece() {
  balancer::WorkStack& stack = shop_.pool.stack();
  while (true) {
    std::optional<balancer::Piece> piece = stack.pop();
    if (piece || !stack.is_open()) return piece;
    const auto [left, right] = stack.close();
    for (balancer::Span& span : fold_.finish(left, right, cuts_)) {
      shop_.exchange.settle(std::move(span));
    }
  }
}

bool Slicer::split_off_first(balancer::Piece& piece) {
  if (!shop_.setting.workload.split(piece, parts_)) return false;
  piece = std::move(parts_.front());
  return true;
}

void Slicer::add_result(const balancer::Piece& piece) {
  fold_.add(shop_.setting.workload.compute(piece), 0, piece.right_order);
}

void Slicer::count_pieces(std::uint64_t pieces) {
  record_.pieces += pieces;
  shop_.clock += double(pieces) * shop_.setting.scenario.costs.piece_seconds;
}

void Slicer::pay() {
  const double seconds = shop_.setting.take_seconds();
  record_.busy_seconds += seconds;
  shop_.clock += seconds;
}

void Slicer::poll_if_due() {
  if (shop_.setting.scenario.ranks == 1 ||
      lap_began_ - shop_.exchange.last_worker_poll() < balancer::waiting::poll_interval_seconds) {
    return;
  }
  shop_.exchange.poll_as_worker(shop_.clock);
  resume();
}

std::unique_ptr<Slicer> slicer_by_size(const Workshop& shop) {
  return std::make_unique<SizeSlicer>(shop);
}

}  // namespace simulator
