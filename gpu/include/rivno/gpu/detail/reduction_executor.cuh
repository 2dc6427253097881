// Reduces a batch of intervals on the GPU, keeping the order of items. cub::DeviceReduce would not.
#pragma once

#include <algorithm>
#include <cub/block/block_reduce.cuh>
#include <rivno/gpu/detail/item_executor.hpp>
#include <rivno/gpu/reduction.hpp>
#include <vector>

namespace rivno::detail {

/// A piece, cut into tiles of one block each.
struct TiledPiece {
  Interval items;
  unsigned first_tile;
  unsigned tiles;
  unsigned tiles_done = 0;
};

/// Whether neighbouring threads may take neighbouring items, which tend to branch and read alike.
template <class R, class Merge>
concept Interleaves =
    Commutative<Merge> || (std::is_arithmetic_v<R> && std::same_as<Merge, gpu::Sum>);

/// One thread's part of `count` values that `threads` threads take in turns.
template <class R, class Item, class Merge, class Value>
__device__ R reduce_in_turns(const gpu::Reduction<R, Item, Merge>& task, std::uint64_t count,
                             unsigned thread, unsigned threads, const Value& value) {
  constexpr unsigned at_once = 8;
  R total = task.identity;
  std::uint64_t i = thread;
  for (std::uint64_t passes = count / (at_once * threads); passes > 0; --passes) {
#pragma unroll
    for (unsigned k = 0; k < at_once; ++k) total = task.merge(total, value(i + k * threads));
    i += at_once * threads;
  }
#pragma unroll 1
  for (; i < count; i += threads) total = task.merge(total, value(i));
  return total;
}

/// Merges the totals of a block's threads in their order. The result is valid in thread 0.
template <class R, class Item, class Merge>
__device__ R merge_threads(const gpu::Reduction<R, Item, Merge>& task, const R& total) {
  using Block = cub::BlockReduce<R, block_threads, cub::BLOCK_REDUCE_WARP_REDUCTIONS>;
  __shared__ typename Block::TempStorage storage;
  return Block(storage).Reduce(total, [&](const R& a, const R& b) { return task.merge(a, b); });
}

/// Merges `value(0)` to `value(count - 1)`. The result is valid in thread 0.
template <class R, class Item, class Merge, class Value>
__device__ R reduce_in_block(const gpu::Reduction<R, Item, Merge>& task, std::uint64_t count,
                             const Value& value) {
  if constexpr (Interleaves<R, Merge>) {
    return merge_threads(task, reduce_in_turns(task, count, threadIdx.x, block_threads, value));
  } else {
    const std::uint64_t each = (count + block_threads - 1) / block_threads;
    const std::uint64_t first = each * threadIdx.x;
    const std::uint64_t last = first + each < count ? first + each : count;
    R total = task.identity;
    for (std::uint64_t i = first; i < last; ++i) total = task.merge(total, value(i));
    return merge_threads(task, total);
  }
}

/// Reduces one of `tiles` consecutive parts of `items`. The result is valid in thread 0.
template <class R, class Item, class Merge>
__device__ R reduce_tile(const gpu::Reduction<R, Item, Merge>& task, Interval items,
                         std::uint64_t tile, unsigned tiles) {
  const std::uint64_t each = items.size() / tiles;
  const std::uint64_t longer = items.size() % tiles;
  const std::uint64_t first =
      static_cast<std::uint64_t>(items.begin) + tile * each + (tile < longer ? tile : longer);
  return reduce_in_block(task, each + (tile < longer ? 1 : 0), [&](std::uint64_t i) -> R {
    return task.item(static_cast<std::int64_t>(first + i));
  });
}

/// Where the blocks of one piece bring their results together.
template <class R>
struct Gathering {
  R* tile_results;
  unsigned tiles;
  /// It is 0 before and after.
  unsigned* tiles_done;
  R* result;
};

// The block that finishes a piece's last tile merges the tiles. A second kernel would have to wait
// behind the other executor's launch.
template <class T, class R>
__device__ void finish_tile(const T& task, const Gathering<R>& all, unsigned tile, const R& part) {
  bool is_last = false;
  if (threadIdx.x == 0) {
    all.tile_results[tile] = part;
    __threadfence();
    is_last = atomicInc(all.tiles_done, all.tiles - 1) == all.tiles - 1;
    __threadfence();
  }
  if (__syncthreads_or(is_last) == 0) return;
  const R total =
      reduce_in_block(task, all.tiles, [&](std::uint64_t i) { return all.tile_results[i]; });
  if (threadIdx.x == 0) *all.result = total;
}

template <class T, class R>
__global__ void __launch_bounds__(block_threads)
    // NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes copies.
    reduce_pieces(const T task, TiledPiece* pieces, unsigned count, R* tile_results, R* results) {
  unsigned index = 0;
  for (unsigned end = count; end - index > 1;) {
    const unsigned middle = (index + end) / 2;
    (pieces[middle].first_tile <= blockIdx.x ? index : end) = middle;
  }
  TiledPiece& piece = pieces[index];
  const unsigned tile = blockIdx.x - piece.first_tile;
  const R part = reduce_tile(task, piece.items, tile, piece.tiles);
  finish_tile(task,
              {tile_results + piece.first_tile, piece.tiles, &piece.tiles_done, results + index},
              tile, part);
}

// Where it may, every block takes items from all over the run. The blocks then cost about the same
// even where the items do not, so a few long ones fill the device.
template <class R, class Item, class Merge>
__global__ void __launch_bounds__(block_threads)
    // NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes copies.
    reduce_run(const gpu::Reduction<R, Item, Merge> task, const Interval items,
               const Gathering<R> all) {
  if constexpr (Interleaves<R, Merge>) {
    const R total = reduce_in_turns(
        task, items.size(), blockIdx.x * block_threads + threadIdx.x, all.tiles * block_threads,
        [&](std::uint64_t i) -> R {
          return task.item(static_cast<std::int64_t>(static_cast<std::uint64_t>(items.begin) + i));
        });
    finish_tile(task, all, blockIdx.x, merge_threads(task, total));
  } else {
    finish_tile(task, all, blockIdx.x, reduce_tile(task, items, blockIdx.x, all.tiles));
  }
}

template <class R, class Item, class Merge>
class ReductionExecutor final : public ItemExecutor<gpu::Reduction<R, Item, Merge>> {
  using T = gpu::Reduction<R, Item, Merge>;
  using OnDevice = gpu::Reduction<R, InKernel<Item>, InKernel<Merge>>;

 public:
  using ItemExecutor<T>::ItemExecutor;

  static const void* kernel() {
    return reinterpret_cast<const void*>(&reduce_run<R, InKernel<Item>, InKernel<Merge>>);
  }

 private:
  /// A vector of bool has no elements to copy into.
  struct Slot {
    R value;
  };

  [[nodiscard]] bool joins_pieces() const override { return this->work_.leaf_size == 0; }

  // A piece of fixed size comes with many others, which fill the device between them. Its tiles
  // follow from its size alone, and so does the order of its merges.
  [[nodiscard]] unsigned tiles_for(std::uint64_t items) const {
    const std::uint64_t least_items = std::uint64_t{block_threads} * (joins_pieces() ? 1 : 256);
    return static_cast<unsigned>(std::clamp<std::uint64_t>(items / least_items, 1, 16384));
  }

  // A block's last steps cost as much as a few cheap items a thread. So the device is filled once,
  // and again only as often as leaves each thread many items.
  [[nodiscard]] unsigned tiles_for_lone_run(std::uint64_t items) const {
    const unsigned most = tiles_for(items);
    if constexpr (Interleaves<R, Merge>) {
      constexpr std::uint64_t items_a_tile = std::uint64_t{64} * block_threads;
      const std::uint64_t wave = this->stream_.resident_blocks(kernel(), block_threads);
      const std::uint64_t waves = std::min<std::uint64_t>(items / items_a_tile, most) / wave;
      // With an odd number, no block keeps to the same columns of a picture 2^n pixels wide.
      const std::uint64_t odd = (std::max(waves * wave, wave) - 1) | 1;
      return static_cast<unsigned>(std::min<std::uint64_t>(odd, most));
    } else {
      return most;
    }
  }

  void launch(const T& task, std::span<const ItemRun> runs, std::span<Opaque> results) override {
    this->stream_.begin();
    const OnDevice on_device{task.identity, task.item, task.join};
    if (runs.size() == 1 && joins_pieces()) {
      results.front() = Opaque::of(launch_run(on_device, runs.front().items));
    } else {
      launch_pieces(on_device, runs, results);
    }
  }

  /// One kernel, and no copy in either direction.
  R launch_run(const OnDevice& task, Interval items) {
    gpu::Stream& stream = this->stream_;
    const unsigned tiles = tiles_for_lone_run(items.size());
    const Gathering<R> all{stream.scratch<R>(tiles), tiles, stream.counter(),
                           static_cast<R*>(stream.mapped_result())};
    reduce_run<<<tiles, block_threads, 0, stream.handle()>>>(task, items, all);
    stream.wait();
    return *all.result;
  }

  void launch_pieces(const OnDevice& task, std::span<const ItemRun> runs,
                     std::span<Opaque> results) {
    pieces_.clear();
    unsigned tiles = 0;
    for (const ItemRun& run : runs) {
      pieces_.push_back({run.items, tiles, tiles_for(run.items.size())});
      tiles += pieces_.back().tiles;
    }
    const auto count = static_cast<unsigned>(runs.size());
    gpu::Stream& stream = this->stream_;
    auto* const pieces = stream.scratch<TiledPiece>(count);
    R* const tile_results = stream.scratch<R>(tiles);
    auto* const totals = stream.scratch<Slot>(count);
    stream.put<TiledPiece>(pieces, pieces_);
    reduce_pieces<<<tiles, block_threads, 0, stream.handle()>>>(task, pieces, count, tile_results,
                                                                reinterpret_cast<R*>(totals));
    totals_.resize(count);
    stream.fetch<Slot>(totals_, totals);
    for (unsigned i = 0; i < count; ++i) results[runs[i].piece] = Opaque::of(totals_[i].value);
  }

  std::vector<TiledPiece> pieces_;
  std::vector<Slot> totals_;
};

}  // namespace rivno::detail
