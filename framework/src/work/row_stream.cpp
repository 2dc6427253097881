#include <algorithm>
#include <memory>
#include <rivno/detail/row_stream.hpp>

#include "balancer/policy/row_budget.hpp"

namespace rivno::detail {
namespace {

std::int64_t advanced(std::int64_t item, std::uint64_t count) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(item) + count);
}

}  // namespace

RowStream::RowStream(Interval items, bool in_order, bool rows_can_fail)
    : items_(items), in_order_(in_order), rows_can_fail_(rows_can_fail) {
  if (items.size() > 0) missing_ = {items};
}

void RowStream::absorb(Opaque result) {
  constexpr std::uint64_t most_rows = 1 << 16;
  const std::lock_guard one_at_a_time(arrival_mutex_);
  for (RowBlock& block : blocks_of(std::move(result))) {
    if (block.items.size() == 0) continue;
    if (on_arrival) on_arrival(block);
    const BlockBytes bytes = bytes_of(block.rows);
    block.bytes = bytes.all;
    waiting_bytes_ += bytes.all;
    // The buffer is sized by the largest rows of late. A block's last row shows what comes next.
    row_bytes_ =
        std::max({row_bytes_ - row_bytes_ / 16, bytes.all / block.items.size(), bytes.last_row});
    buffer_items_ = std::clamp<std::uint64_t>(row_buffer_bytes / row_bytes_, 1,
                                              in_order_ ? most_rows : UINT64_MAX);

    const std::lock_guard lock(mutex_);
    const std::int64_t first = block.items.begin;
    waiting_.emplace(first, std::move(block));
  }
}

std::uint64_t RowStream::buffer_items() const {
  return waiting_bytes_ < row_buffer_bytes ? buffer_items_.load() : 1;
}

std::uint64_t RowStream::place_of(const Piece& piece) const {
  const std::int64_t first = items_of(piece).begin;
  std::uint64_t place = 0;
  for (const Interval items : missing_) {
    if (items.begin >= first) break;
    place += Interval{items.begin, std::min(items.end, first)}.size();
  }
  return place;
}

std::vector<Piece> RowStream::missing_pieces() const {
  std::vector<Piece> pieces;
  pieces.reserve(missing_.size());
  for (const Interval items : missing_) pieces.push_back(piece_of_items(items));
  return pieces;
}

bool RowStream::consume() {
  std::unique_lock lock(mutex_);
  const auto first = waiting_.begin();
  if (first == waiting_.end() || (in_order_ && first->first != next_item())) {
    lock.unlock();
    return consume_saved();
  }
  RowBlock block = std::move(waiting_.extract(first).mapped());
  lock.unlock();
  pass_on(block.rows, block.items);
  waiting_bytes_ -= block.bytes;
  consumed_ += block.items.size();
  return true;
}

bool RowStream::consume_saved() {
  if (saved_parts_.empty() || (in_order_ && saved_parts_.back().items.begin != next_item())) {
    return false;
  }
  const SavedPart part = saved_parts_.back();
  saved_parts_.pop_back();
  if (!loaded_.second || loaded_.first != part.block) {
    loaded_ = {part.block, saved_[part.block].load()};
  }
  pass_on(loaded_.second, part.items);
  return true;
}

void RowStream::pass_on(Opaque& rows, Interval items) {
  // The count holds also where the sink throws.
  std::uint64_t passed = 0;
  const auto count = [this](const std::uint64_t* more) { passed_ += *more; };
  const std::unique_ptr<const std::uint64_t, decltype(count)> at_end(&passed, count);
  emit(rows, items, passed);
}

std::int64_t RowStream::next_item() const { return advanced(items_.begin, passed_); }

void RowStream::restore(std::vector<SavedRows> saved, std::uint64_t most_items) {
  if (most_items < items_.size()) items_.end = advanced(items_.begin, most_items);
  saved_ = std::move(saved);

  std::vector<SavedPart> parts;
  for (std::size_t block = 0; block < saved_.size(); ++block) {
    Interval rest = saved_[block].items;
    if (rows_can_fail_) {
      for (const std::int64_t item : failed_items(saved_[block].load())) {
        parts.push_back({{rest.begin, item}, block});
        rest.begin = item + 1;
      }
    }
    parts.push_back({rest, block});
  }

  std::ranges::sort(parts, {}, [](const SavedPart& part) { return part.items.begin; });
  missing_.clear();
  std::int64_t next = items_.begin;
  for (SavedPart part : parts) {
    part.items = {std::max(part.items.begin, next), std::min(part.items.end, items_.end)};
    if (part.items.size() == 0) continue;
    if (next < part.items.begin) missing_.push_back({next, part.items.begin});
    saved_parts_.push_back(part);
    next = part.items.end;
  }
  if (next < items_.end) missing_.push_back({next, items_.end});
  std::ranges::reverse(saved_parts_);
}

}  // namespace rivno::detail
