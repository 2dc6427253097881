#include "slicer.hpp"

#include <algorithm>

#include "balancer/policy/waiting.hpp"
#include "report/record.hpp"

namespace simulator {

Slicer::Slicer(const JobContext& context)
    : context_(context), fold_(context.setting.workload), cuts_(context.setting.cut_maker(3)) {
  record_.workers = context.setting.computes() ? 1 : 0;
}

std::optional<balancer::Piece> Slicer::next_piece() {
  balancer::WorkStack& stack = context_.pool.stack();
  while (true) {
    std::optional<balancer::Piece> piece = stack.pop();
    if (piece || !stack.is_open()) return piece;
    settle(stack.close());
  }
}

void Slicer::settle(const std::pair<balancer::Cut, balancer::Cut>& cuts) {
  for (balancer::PartialResult& partial : fold_.finish(cuts.first, cuts.second, cuts_)) {
    context_.channel.settle(std::move(partial));
  }
}

bool Slicer::split_off_first(balancer::Piece& piece) {
  if (!context_.setting.workload.split(piece, parts_)) return false;
  piece = std::move(parts_.front());
  return true;
}

void Slicer::add_result(const balancer::Piece& piece) {
  fold_.add(context_.setting.workload.compute(piece), 0, piece.right_order);
}

void Slicer::count_pieces(std::uint64_t pieces) {
  record_.pieces += pieces;
  context_.clock += double(pieces) * context_.setting.scenario.costs.piece_seconds;
}

void Slicer::pay(std::int64_t first_item, std::int64_t items) {
  const double seconds = context_.setting.take_seconds();
  record_.busy_seconds += seconds;
  context_.clock += seconds;
  std::vector<TimedPiece>& longest = context_.setting.log.longest;
  if (longest.size() == report::most_long_pieces) {
    if (seconds <= longest.back().seconds) return;
    longest.pop_back();
  }
  longest.insert(std::ranges::upper_bound(longest, seconds, std::greater(), &TimedPiece::seconds),
                 {seconds, first_item, items});
}

void Slicer::poll_if_due() {
  if (context_.setting.scenario.ranks == 1 ||
      lap_began_ - context_.channel.last_worker_poll() < balancer::waiting::poll_interval_seconds) {
    return;
  }
  poll();
}

void Slicer::poll() {
  context_.channel.poll_as_worker(context_.clock);
  resume();
}

}  // namespace simulator
