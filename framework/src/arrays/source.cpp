#include "source.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <rivno/detail/guard.hpp>
#include <system_error>

#include "balancer/protocol/message.hpp"

namespace rivno::detail {
namespace {

Runs runs_of(const Patch& patch, std::span<const Interval> rows, std::span<const Interval> columns,
             std::size_t element_bytes) {
  Runs runs;
  const auto add = [&](Interval in_rows, Interval in_columns) {
    const Box<2> box{in_rows, in_columns};
    if (box.size() == 0) return;
    const std::span run(part_of(patch, box, element_bytes).data, box.size() * element_bytes);
    if (!runs.empty() && runs.back().data() + runs.back().size() == run.data()) {
      runs.back() = {runs.back().data(), runs.back().size() + run.size()};
    } else {
      runs.push_back(run);
    }
  };
  for (const Interval some : rows) {
    if (columns.size() == 1 && columns[0].end - columns[0].begin == patch.stride) {
      add(some, columns[0]);
      continue;
    }
    for (std::int64_t row = some.begin; row < some.end; ++row) {
      for (const Interval range : columns) add({row, row + 1}, range);
    }
  }
  return runs;
}

}  // namespace

std::uint64_t Source::own_bytes(const Box<2>& box) const {
  if (!partition) return is_file() ? 0 : bytes(box);
  return self ? bytes(partition->places(*self, box)) : 0;
}

Patch Source::own_patch(const Box<2>& box) const {
  if (box.size() == 0) return {nullptr, box, std::max<std::int64_t>(kept.stride, 1)};
  Patch patch = part_of(kept, self ? partition->places(*self, box) : box, element_bytes);
  patch.box = box;
  return patch;
}

Runs Source::own_runs(const Box<2>& box) const {
  if (!self) return {};
  const Box<2> places = partition->places(*self, box);
  return runs_of(kept, {&places[0], 1}, {&places[1], 1}, element_bytes);
}

Runs Source::runs_in(const Patch& patch, const Box<2>& box, Holder holder) const {
  return runs_of(patch, partition->rows().ranges(holder.row, box[0]),
                 partition->columns().ranges(holder.column, box[1]), element_bytes);
}

std::string Source::read(Interval range, std::byte* to) const {
  for (std::int64_t at = range.begin; at < range.end;) {
    const ssize_t count = pread(descriptor, to + (at - range.begin), range.end - at, at);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) {
      return fmt::format(
          "cannot read '{}' at byte {}: {}", path, at,
          count == 0 ? "it has become shorter" : std::generic_category().message(errno));
    }
    at += count;
  }
  return {};
}

Box<2> bounds_of(const Source& source) { return source.bounds; }
std::size_t element_bytes_of(const Source& source) { return source.element_bytes; }

std::vector<Patch> blocks_of(const Source& source) {
  if (!source.partition) return {source.kept};
  std::vector<Patch> blocks;
  if (!source.self) return blocks;
  const Partition& partition = *source.partition;
  const auto all_columns = partition.columns().ranges(source.self->column, source.bounds[1]);
  for (const Interval rows : partition.rows().ranges(source.self->row, source.bounds[0])) {
    for (const Interval columns : all_columns) blocks.push_back(source.own_patch({rows, columns}));
  }
  return blocks;
}

void refuse_saved_writes(const Work& work, std::span<const Need> needs) {
  const auto writes = [](const Need& need) { return need.access != Access::read; };
  if (!work.is_saved || std::ranges::none_of(needs, writes)) return;
  throw Failure{"--checkpoint cannot save a task that writes to a distributed array",
                Failure::Kind::checkpoint};
}

Box<2> intersection(const Box<2>& one, const Box<2>& other) {
  const auto side = [&](std::size_t axis) {
    const std::int64_t begin = std::max(one[axis].begin, other[axis].begin);
    return Interval{begin, std::max(begin, std::min(one[axis].end, other[axis].end))};
  };
  return {side(0), side(1)};
}

bool contains(const Box<2>& outer, const Box<2>& inner) {
  return outer[0].begin <= inner[0].begin && inner[0].end <= outer[0].end &&
         outer[1].begin <= inner[1].begin && inner[1].end <= outer[1].end;
}

std::optional<std::pair<Need, Need>> find_conflict(std::span<const Need> some,
                                                   std::span<const Need> others) {
  for (const Need& one : some) {
    for (const Need& other : others) {
      const bool both_read = one.access == Access::read && other.access == Access::read;
      if (one.source != other.source || both_read) continue;
      if (intersection(one.box, other.box).size() > 0) return std::pair(one, other);
    }
  }
  return std::nullopt;
}

std::string describe(const Need& need) {
  return fmt::format("{} {}", verb_of(need.access),
                     need.source->bounds[1].end == 1 ? describe(need.box[0]) : describe(need.box));
}

Patch part_of(const Patch& patch, const Box<2>& box, std::size_t element_bytes) {
  const std::int64_t offset =
      (box[0].begin - patch.box[0].begin) * patch.stride + box[1].begin - patch.box[1].begin;
  return {patch.data + offset * element_bytes, box, patch.stride};
}

void copy_box(const Patch& from, const Patch& to, const Box<2>& box, std::size_t element_bytes) {
  if (box.size() == 0) return;
  const auto width = static_cast<std::int64_t>(box[1].size());
  const std::int64_t rows =
      from.stride == width && to.stride == width ? box[0].end - box[0].begin : 1;
  for (std::int64_t row = box[0].begin; row < box[0].end; row += rows) {
    const Box<2> part{Interval{row, row + rows}, box[1]};
    std::memcpy(part_of(to, part, element_bytes).data, part_of(from, part, element_bytes).data,
                part.size() * element_bytes);
  }
}

void copy_runs(const Runs& from, const Runs& to) {
  auto next = to.begin();
  std::span<std::byte> room;
  for (std::span<std::byte> run : from) {
    while (!run.empty()) {
      if (room.empty()) room = *next++;
      const std::size_t bytes = std::min(run.size(), room.size());
      std::memcpy(room.data(), run.data(), bytes);
      run = run.subspan(bytes);
      room = room.subspan(bytes);
    }
  }
}

std::array<std::int64_t, 2> tile_of(std::int64_t columns, std::size_t element_bytes,
                                    std::uint64_t most_bytes) {
  const auto elements = std::max<std::int64_t>(std::int64_t(most_bytes / element_bytes), 1);
  const std::int64_t width = std::clamp<std::int64_t>(columns, 1, elements);
  return {elements / width, width};
}

std::vector<Box<2>> cut_up(const Box<2>& box, std::size_t element_bytes, std::uint64_t most_bytes) {
  std::vector<Box<2>> parts;
  if (box.size() == 0) return parts;
  const auto [height, width] = tile_of(box[1].end - box[1].begin, element_bytes, most_bytes);
  for (std::int64_t row = box[0].begin; row < box[0].end; row += height) {
    for (std::int64_t column = box[1].begin; column < box[1].end; column += width) {
      parts.push_back({Interval{row, std::min(row + height, box[0].end)},
                       Interval{column, std::min(column + width, box[1].end)}});
    }
  }
  return parts;
}

}  // namespace rivno::detail
