#include "partition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <rivno/error.hpp>
#include <set>

namespace rivno::detail {
namespace {

std::vector<int> checked_ranks(std::int64_t rows, const Blocks& blocks, int ranks) {
  const auto require = [](bool holds, const std::string& text) {
    if (!holds) throw Error("Blocks::" + text);
  };
  std::vector<int> list = blocks.ranks;
  if (list.empty()) {
    list.resize(ranks);
    std::iota(list.begin(), list.end(), 0);
  }
  const std::set<int> distinct(list.begin(), list.end());
  require(distinct.size() == list.size() && *distinct.begin() >= 0 && *distinct.rbegin() < ranks,
          fmt::format("ranks must be different numbers from 0 to {}", ranks - 1));
  require(blocks.grid_columns > 0 && list.size() % blocks.grid_columns == 0,
          fmt::format("grid_columns must divide the {} ranks", list.size()));
  require(blocks.cyclic >= 0 && blocks.cyclic_columns >= 0,
          "cyclic and cyclic_columns cannot be negative");
  if (const std::vector<std::int64_t>& cuts = blocks.cuts; !cuts.empty()) {
    const std::size_t wanted = list.size() / blocks.grid_columns - 1;
    require(blocks.cyclic == 0, "cuts cannot be given with cyclic");
    require(cuts.size() == wanted && std::ranges::is_sorted(cuts) && cuts.front() >= 0 &&
                cuts.back() <= rows,
            fmt::format("cuts must be {} places in order from 0 to {}", wanted, rows));
  }
  return list;
}

}  // namespace

Axis::Axis(std::int64_t length, int parts, std::int64_t cyclic,
           const std::vector<std::int64_t>& cuts)
    : parts_(parts), cyclic_(parts > 1 ? std::min(cyclic, length) : 0), bounds_{0} {
  for (int part = 1; part < parts; ++part) {
    bounds_.push_back(cuts.empty() ? length / parts * part + length % parts * part / parts
                                   : cuts[part - 1]);
  }
  bounds_.push_back(length);
}

std::vector<int> Axis::parts_in(Interval range) const {
  const auto block_of = [&](std::int64_t index) {
    return cyclic_ > 0 ? index / cyclic_
                       : std::ranges::upper_bound(bounds_, index) - bounds_.begin() - 1;
  };
  const std::int64_t first = block_of(range.begin);
  std::vector<int> parts(std::min<std::int64_t>(block_of(range.end - 1) - first + 1, parts_));
  for (std::int64_t block = first; int& part : parts) part = static_cast<int>(block++ % parts_);
  return parts;
}

std::int64_t Axis::held_before(int part, std::int64_t index) const {
  if (cyclic_ == 0) return std::clamp(index, bounds_[part], bounds_[part + 1]) - bounds_[part];
  const std::int64_t block = index / cyclic_;
  const std::int64_t turn = block % parts_;
  return block / parts_ * cyclic_ + (part < turn ? cyclic_ : part == turn ? index % cyclic_ : 0);
}

Interval Axis::places(int part, Interval range) const {
  return {held_before(part, range.begin), held_before(part, range.end)};
}

std::vector<Interval> Axis::ranges(int part, Interval range) const {
  std::vector<Interval> list;
  for (Interval left = places(part, range); left.size() > 0;) {
    std::int64_t index = bounds_[part] + left.begin;
    std::int64_t count = left.end - left.begin;
    if (cyclic_ > 0) {
      index = (left.begin / cyclic_ * parts_ + part) * cyclic_ + left.begin % cyclic_;
      count = std::min(count, cyclic_ - left.begin % cyclic_);
    }
    list.push_back({index, index + count});
    left.begin += count;
  }
  return list;
}

Partition::Partition(std::int64_t rows, std::int64_t columns, const Blocks& blocks, int ranks)
    : ranks_(checked_ranks(rows, blocks, ranks)),
      rows_(rows, static_cast<int>(ranks_.size()) / blocks.grid_columns, blocks.cyclic,
            blocks.cuts),
      columns_(columns, blocks.grid_columns, blocks.cyclic_columns, {}) {}

std::optional<Holder> Partition::find(int rank) const {
  const auto found = std::ranges::find(ranks_, rank);
  if (found == ranks_.end()) return std::nullopt;
  const auto place = static_cast<int>(found - ranks_.begin());
  return Holder{rank, place / columns_.parts(), place % columns_.parts()};
}

std::vector<Holder> Partition::holders_of(const Box<2>& box) const {
  std::vector<Holder> holders;
  if (box.size() == 0) return holders;
  const std::vector<int> columns = columns_.parts_in(box[1]);
  for (const int row : rows_.parts_in(box[0])) {
    for (const int column : columns) {
      const Holder holder{ranks_[row * columns_.parts() + column], row, column};
      if (places(holder, box).size() > 0) holders.push_back(holder);
    }
  }
  return holders;
}

}  // namespace rivno::detail
