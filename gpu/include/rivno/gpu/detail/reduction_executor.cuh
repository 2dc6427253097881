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

/// Merges `value(0)` to `value(count - 1)`. The result is valid in thread 0.
template <class R, class Item, class Merge, class Value>
__device__ R reduce_in_block(const gpu::Reduction<R, Item, Merge>& task, std::uint64_t count,
                             const Value& value) {
  R total = task.identity;
  if constexpr (Commutative<Merge> || (std::is_arithmetic_v<R> && std::same_as<Merge, gpu::Sum>)) {
    // Neighbouring threads take neighbouring items, which tend to branch and read alike.
    constexpr unsigned at_once = 8;
    std::uint64_t i = threadIdx.x;
    for (std::uint64_t passes = count / (at_once * block_threads); passes > 0; --passes) {
#pragma unroll
      for (unsigned k = 0; k < at_once; ++k)
        total = task.merge(total, value(i + k * block_threads));
      i += at_once * block_threads;
    }
#pragma unroll 1
    for (; i < count; i += block_threads) total = task.merge(total, value(i));
  } else {
    const std::uint64_t each = (count + block_threads - 1) / block_threads;
    const std::uint64_t first = each * threadIdx.x;
    const std::uint64_t last = first + each < count ? first + each : count;
    for (std::uint64_t i = first; i < last; ++i) total = task.merge(total, value(i));
  }
  using Block = cub::BlockReduce<R, block_threads, cub::BLOCK_REDUCE_WARP_REDUCTIONS>;
  __shared__ typename Block::TempStorage storage;
  return Block(storage).Reduce(total, [&](const R& a, const R& b) { return task.merge(a, b); });
}

// The block that finishes a piece's last tile merges the tiles. A second kernel would have to wait
// behind the other executor's launch.
template <class T, class R>
__global__ void __launch_bounds__(block_threads)
    reduce_tiles(const T task, TiledPiece* pieces, unsigned count, R* tile_results, R* results) {
  unsigned index = 0;
  for (unsigned end = count; end - index > 1;) {
    const unsigned middle = (index + end) / 2;
    (pieces[middle].first_tile <= blockIdx.x ? index : end) = middle;
  }
  TiledPiece& piece = pieces[index];
  const std::uint64_t tile = blockIdx.x - piece.first_tile;
  const std::uint64_t each = piece.items.size() / piece.tiles;
  const std::uint64_t longer = piece.items.size() % piece.tiles;
  const std::uint64_t first =
      static_cast<std::uint64_t>(piece.items.begin) + tile * each + (tile < longer ? tile : longer);
  const R part = reduce_in_block(task, each + (tile < longer ? 1 : 0), [&](std::uint64_t i) -> R {
    return task.item(static_cast<std::int64_t>(first + i));
  });

  bool is_last = false;
  if (threadIdx.x == 0) {
    tile_results[blockIdx.x] = part;
    __threadfence();
    is_last = atomicAdd(&piece.tiles_done, 1) + 1 == piece.tiles;
    __threadfence();
  }
  if (__syncthreads_or(is_last) == 0) return;
  const R total = reduce_in_block(
      task, piece.tiles, [&](std::uint64_t i) { return tile_results[piece.first_tile + i]; });
  if (threadIdx.x == 0) results[index] = total;
}

template <class R, class Item, class Merge>
class ReductionExecutor final : public ItemExecutor<gpu::Reduction<R, Item, Merge>> {
  using T = gpu::Reduction<R, Item, Merge>;
  using OnDevice = gpu::Reduction<R, InKernel<Item>, InKernel<Merge>>;

 public:
  using ItemExecutor<T>::ItemExecutor;

  static const void* kernel() { return reinterpret_cast<const void*>(&reduce_tiles<OnDevice, R>); }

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

  void launch(const T& task, std::span<const ItemRun> runs, std::span<Opaque> results) override {
    pieces_.clear();
    unsigned tiles = 0;
    for (const ItemRun& run : runs) {
      pieces_.push_back({run.items, tiles, tiles_for(run.items.size())});
      tiles += pieces_.back().tiles;
    }
    const auto count = static_cast<unsigned>(runs.size());
    gpu::Stream& stream = this->stream_;
    stream.begin();
    auto* const pieces = stream.scratch<TiledPiece>(count);
    R* const tile_results = stream.scratch<R>(tiles);
    auto* const totals = stream.scratch<Slot>(count);
    stream.put<TiledPiece>(pieces, pieces_);
    reduce_tiles<<<tiles, block_threads, 0, stream.handle()>>>(
        OnDevice{task.identity, task.item, task.join}, pieces, count, tile_results,
        reinterpret_cast<R*>(totals));
    totals_.resize(count);
    stream.fetch<Slot>(totals_, totals);
    for (unsigned i = 0; i < count; ++i) results[runs[i].piece] = Opaque::of(totals_[i].value);
  }

  std::vector<TiledPiece> pieces_;
  std::vector<Slot> totals_;
};

}  // namespace rivno::detail
