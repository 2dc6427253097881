#include "buffer_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <rivno/error.hpp>

#include "checkpoint/run_checkpoint.hpp"

namespace rivno::detail {

Buffer* BufferSet::buffer_for(const Need& need) const {
  const auto found = std::ranges::find_if(buffers, [&](const SharedBuffer& buffer) {
    return buffer->source.get() == need.source && buffer->access == need.access &&
           contains(buffer->box, need.box);
  });
  return found == buffers.end() ? nullptr : found->get();
}

Holdings holdings_of(const Work& work, const Piece& piece) {
  std::vector<Need> needs;
  work.list_needs(piece, needs);
  std::erase_if(needs, [](const Need& need) { return !need.source->partition; });
  Holdings holdings;
  if (needs.empty()) return holdings;
  const Need& anchor = *std::ranges::min_element(
      needs, {}, [](const Need& need) { return need.access == Access::read; });
  const Partition& partition = *anchor.source->partition;
  for (const Holder holder : partition.holders_of(anchor.box)) {
    holdings[holder.rank] = static_cast<double>(partition.places(holder, anchor.box).size());
  }
  return holdings;
}

void refuse_overlapping_pieces(const Work& work, const Piece& root) {
  constexpr int most_depth = 64;
  std::array<std::vector<Need>, 2> needs;
  std::vector<Piece> halves;
  work.list_needs(root, needs[0]);
  if (!find_conflict(needs[0], needs[0]) || !work.try_split(root, halves)) return;

  std::vector<Piece> parts;
  for (std::size_t side = 0; side < 2; ++side) {
    for (int depth = 0; work.try_split(halves[side], parts); ++depth) {
      if (depth == most_depth) return;
      halves[side] = std::move(side == 0 ? parts.back() : parts.front());
    }
    needs.at(side).clear();
    work.list_needs(halves[side], needs.at(side));
  }
  if (const auto both = find_conflict(needs[0], needs[1])) {
    throw Error(fmt::format(
        "one piece {} and the next {} of the same array, but no piece may use what another writes; "
        "give each piece its own range, or return what they share as the task's result",
        describe(both->first), describe(both->second)));
  }
}

Packer::Packer(const Work& work, JobTransfers& transfers, int workers)
    : work_(work), transfers_(transfers), workers_(workers) {}

bool Packer::pack(Piece& piece, std::uint64_t compute_items) {
  const DataService& service = transfers_.service();
  const DataCost whole = weigh(piece, needs_);
  BufferSetLimits limits{static_cast<double>(service.cache.most_bytes()), workers_, compute_items};
  if (!is_buffer_set(piece.size, whole, limits) && work_.split(piece, halves_)) {
    if (service.options.grain.rule == Grain::Rule::automatic) limits.least_bytes = least_bytes();
    const DataCost left = weigh(halves_[0], needs_of_half_);
    const DataCost right = weigh(halves_[1], needs_of_half_);
    if (should_halve(piece.size, whole, left, right, limits)) return false;
  }
  if (whole.buffer_bytes > limits.most_bytes) {
    throw Error(fmt::format(
        "the piece at split path {} cannot be split, and needs {:.0f} bytes of buffers; "
        "--transfer-memory={} leaves {} for them{}",
        piece.path.text(), whole.buffer_bytes, service.options.transfer_memory,
        service.cache.most_bytes(),
        piece.size <= work_.leaf_size
            ? "; --reproducible or --grain=N fixes its size, so give a smaller --grain"
            : ""));
  }
  piece.buffer_set = order(piece.size, whole);
  return true;
}

DataCost Packer::weigh(const Piece& piece, std::vector<Need>& needs) const {
  needs.clear();
  work_.list_needs(piece, needs);
  check_saveable(work_, needs);
  DataCost cost;
  for (const Need& need : needs) {
    const std::uint64_t bytes = need.source->bytes(need.box);
    const std::uint64_t own = need.source->own_bytes(need.box);
    if (own < bytes) cost.buffer_bytes += static_cast<double>(bytes);
    cost.remote_bytes += static_cast<double>(bytes - own);
  }
  return cost;
}

double Packer::least_bytes() const {
  int link = DataService::file_link;
  for (const Need& need : needs_) {
    if (!is_at_hand(need)) link = std::max(link, transfers_.link_of(need));
  }
  return amortised_bytes(transfers_.service().cache.model(link));
}

std::shared_ptr<BufferSet> Packer::order(std::uint64_t items, DataCost cost) const {
  auto buffer_set = std::make_shared<BufferSet>();
  std::uint64_t spare_bytes =
      transfers_.service().cache.most_bytes() - static_cast<std::uint64_t>(cost.buffer_bytes);
  for (const Need& need : needs_) {
    const Source& source = *need.source;
    if (source.partition) {
      const double ways = need.access == Access::update ? 2 : 1;
      buffer_set->own_item_bytes +=
          ways * double(source.own_bytes(need.box)) / std::max(double(items), 1.0);
    }
    if (is_at_hand(need) || buffer_set->buffer_for(need) != nullptr) continue;
    const SharedBuffer& buffer =
        buffer_set->buffers.emplace_back(transfers_.order(need, spare_bytes));
    spare_bytes -= buffer->transfer.buffer_bytes - source.bytes(need.box);
    buffer_set->ids.push_back(buffer->id);
  }
  return buffer_set;
}

}  // namespace rivno::detail
