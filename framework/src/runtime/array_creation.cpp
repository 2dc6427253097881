// The Runtime's calls that make arrays. Each fails on every rank or on none.
#include <fmt/format.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <rivno/detail/large_buffer.hpp>
#include <rivno/runtime.hpp>

#include "arrays/host_array.hpp"
#include "arrays/source.hpp"
#include "base/shared_memory.hpp"
#include "engine.hpp"
#include "work/all_reduce.hpp"

namespace rivno {
namespace detail {
namespace {

// Pages come when they are first touched, and so lie near the thread that uses them.
std::shared_ptr<void> zeroed_memory(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  // Arrays that lie a large power of two apart evict each other's elements from the cache.
  static std::atomic<std::size_t> arrays = 0;
  constexpr std::size_t spare_bytes = 32 << 10;
  const std::size_t skipped = arrays++ * 4096 % spare_bytes;
  const std::size_t room = bytes + spare_bytes;
  void* const memory =
      mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw Error(fmt::format("cannot have {} bytes for an array: {}", bytes, std::strerror(errno)));
  }
  prefer_huge_pages(memory, room);
  return {static_cast<std::byte*>(memory) + skipped, [=](void*) { munmap(memory, room); }};
}

void keep(Source& source, std::shared_ptr<void> elements, const Box<2>& places) {
  source.resource = std::move(elements);
  source.kept = {static_cast<std::byte*>(source.resource.get()), places, places[1].end};
}

/// Runs `prepare` on each rank as a part of a job, whose result is the largest that it returns.
AllReduce<std::uint64_t> preparation(std::function<std::uint64_t()> prepare) {
  return {std::move(prepare),
          [](std::uint64_t& most, std::uint64_t&& more) { most = std::max(most, more); }};
}

/// Moves a new array into memory that each host's ranks share. That takes two jobs: in the first a
/// host's first rank makes the memory, and in the second all map it.
class HostSharing {
 public:
  /// The same on all ranks. A small array would not repay the second job.
  static bool applies(const Source& array, const Placement& placement) {
    return placement.any_host_has_several_ranks && !array.partition->is_cyclic() &&
           array.bytes(array.bounds) >= 1 << 20;
  }

  HostSharing(Source& array, const HostRanks& host, int rank)
      : array_(array),
        rank_(rank),
        process_(host.process_of_first),
        name_(fmt::format("rivno-{:x}", host.key)) {
    if (host.ranks.size() == 1) return;
    shared_ = std::make_shared<HostArray>(*array.partition, array.bounds, array.element_bytes,
                                          host.ranks);
    if (shared_->bytes() == 0) shared_.reset();
    if (shared_ && rank == host.ranks.front()) memory_.emplace(name_, shared_->bytes());
  }

  /// False where the system does not allow it.
  bool map() {
    return !shared_ || shared_->attach(map_shared_memory(process_, name_, shared_->bytes()));
  }

  /// Once every rank has mapped it.
  void adopt() {
    if (!shared_) return;
    keep(array_, shared_->block_of(rank_), array_.kept.box);
    array_.on_host = shared_;
  }

 private:
  Source& array_;
  int rank_;
  int process_;
  std::string name_;
  /// Null on a host with one rank, or with none of the array.
  std::shared_ptr<HostArray> shared_;
  std::optional<SharedMemory> memory_;
};

/// Copies all of an array into this rank's replica. Its items are tiles, and one that has several
/// rows has all their columns.
struct Gathering {
  [[nodiscard]] Box<2> box_of(Box<2> tiles) const {
    for (std::size_t side = 0; side < 2; ++side) {
      tiles.sides[side] = {tiles[side].begin * tile[side],
                           std::min(tiles[side].end * tile[side], to.box[side].end)};
    }
    return tiles;
  }
  void needs(const Box<2>& tiles, Needs& wanted) const { wanted.reads(from, box_of(tiles)); }
  Nothing compute(const Box<2>& tiles, Context& context) const {
    const Box<2> box = box_of(tiles);
    if (box.size() == 0) return {};
    const auto view = context.reads(from);
    const Patch source{const_cast<std::byte*>(view.data()), box, view.stride()};
    copy_box(source, to, box, element_bytes);
    return {};
  }
  static Nothing merge(Nothing /*left*/, Nothing /*right*/) { return {}; }

  Array<std::byte, 2> from;
  Patch to;
  std::size_t element_bytes;
  std::array<std::int64_t, 2> tile;
};

}  // namespace

SharedSource replica(std::shared_ptr<void> elements, std::size_t element_bytes, std::int64_t rows,
                     std::int64_t columns) {
  auto source = std::make_shared<Source>();
  source->element_bytes = element_bytes;
  source->bounds = {Interval{0, rows}, Interval{0, columns}};
  keep(*source, std::move(elements), source->bounds);
  return source;
}

}  // namespace detail

detail::SharedSource Runtime::spread(const detail::Shape& element, std::int64_t rows,
                                     std::int64_t columns, const Blocks& blocks) {
  const std::size_t element_bytes = element.bytes;
  const auto source = std::make_shared<detail::Source>();
  source->element = &element;
  source->element_bytes = element_bytes;
  source->bounds = {Interval{0, rows}, Interval{0, columns}};
  std::optional<detail::HostSharing> sharing;
  auto work = detail::preparation([&] {
    constexpr double most_bytes = 0x1p60;
    if (rows < 0 || columns < 0 ||
        double(rows) * double(columns) * double(element_bytes) > most_bytes) {
      throw Error(fmt::format("an array cannot have {} x {} elements", rows, columns));
    }
    const detail::Partition& partition = source->partition.emplace(rows, columns, blocks, ranks());
    source->self = partition.find(rank());
    if (const auto self = source->self) {
      const Box<2> places = partition.places(*self, source->bounds);
      detail::keep(*source, detail::zeroed_memory(source->bytes(places)), places);
    }
    if (!options().private_arrays && detail::HostSharing::applies(*source, engine_->placement()))
      sharing.emplace(*source, engine_->placement().host, rank());
    return engine_->store().unused_id();
  });
  work.stamp_value(std::array<std::int64_t, 6>{std::int64_t(element_bytes), rows, columns,
                                               blocks.cyclic, blocks.grid_columns,
                                               blocks.cyclic_columns});
  work.stamp(std::as_bytes(std::span(blocks.cuts)));
  work.stamp(std::as_bytes(std::span(blocks.ranks)));
  source->id = execute(work, {}).as<std::uint64_t>();
  if (sharing) {
    auto mapping = detail::preparation([&] { return sharing->map() ? 0 : 1; });
    if (execute(mapping, {}).as<std::uint64_t>() == 0) sharing->adopt();
  }
  engine_->store().add(source);
  return source;
}

detail::SharedSource Runtime::gather(const detail::Source& source) {
  if (!source.partition) return source.shared_from_this();
  const Box<2> bounds = source.bounds;
  detail::SharedSource copy;
  auto allocation = detail::preparation([&] {
    copy = detail::replica(detail::zeroed_memory(source.bytes(bounds)), source.element_bytes,
                           bounds[0].end, bounds[1].end);
    return 0;
  });
  execute(allocation, {});

  const std::uint64_t tile_bytes = std::min<std::uint64_t>(options().transfer_memory / 8, 1 << 18);
  const auto [height, width] = detail::tile_of(bounds[1].end, source.element_bytes, tile_bytes);
  const detail::Gathering task{Array<std::byte, 2>(source.shared_from_this()),
                               copy->kept,
                               source.element_bytes,
                               {height, width}};
  const Box<2> tiles{Interval{0, (bounds[0].end + height - 1) / height},
                     Interval{0, (bounds[1].end + width - 1) / width}};
  detail::TaskWork work(task, tiles, {}, detail::Start::own_root);
  work.stamp_value(source.id);
  execute(work, {.name = "replicate"});
  return copy;
}

}  // namespace rivno
