// Reduces a batch of intervals on the GPU, keeping the order of items. cub::DeviceReduce would not.
#pragma once

#include <algorithm>
#include <cub/block/block_reduce.cuh>
#include <rivno/detail/typed_work.hpp>
#include <rivno/gpu/stream.hpp>
#include <vector>

namespace rivno::detail {

inline constexpr unsigned block_threads = 256;

/// A piece, cut into tiles of one block each.
struct TiledPiece {
  Interval items;
  std::uint64_t tiles;
  /// Where its tiles' results start.
  std::uint64_t first_tile;
};

/// Merges `value(0)` to `value(count - 1)`. The result is valid in thread 0.
template <bool Commutative, class T, class R, class Value>
__device__ R reduce_in_block(const T& task, R total, std::uint64_t count, const Value& value) {
  if constexpr (Commutative) {
    // Neighbouring threads take neighbouring items, which tend to branch and read alike.
    for (std::uint64_t i = threadIdx.x; i < count; i += block_threads) {
      total = task.merge(total, value(i));
    }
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

template <class T, class R>
__global__ void __launch_bounds__(block_threads)
    reduce_tiles(const T task, const TiledPiece* pieces, R* tile_results) {
  const TiledPiece piece = pieces[blockIdx.y];
  const std::uint64_t tile = blockIdx.x;
  if (tile >= piece.tiles) return;
  const std::uint64_t each = piece.items.size() / piece.tiles;
  const std::uint64_t longer = piece.items.size() % piece.tiles;
  const std::uint64_t first =
      static_cast<std::uint64_t>(piece.items.begin) + tile * each + (tile < longer ? tile : longer);
  const R total = reduce_in_block<T::commutative>(
      task, task.identity, each + (tile < longer ? 1 : 0),
      [&](std::uint64_t i) -> R { return task.item(static_cast<std::int64_t>(first + i)); });
  if (threadIdx.x == 0) tile_results[piece.first_tile + tile] = total;
}

template <class T, class R>
__global__ void __launch_bounds__(block_threads)
    reduce_pieces(const T task, const TiledPiece* pieces, const R* tile_results, R* results) {
  const TiledPiece piece = pieces[blockIdx.x];
  const R total = reduce_in_block<T::commutative>(
      task, task.identity, piece.tiles,
      [&](std::uint64_t i) { return tile_results[piece.first_tile + i]; });
  if (threadIdx.x == 0) results[blockIdx.x] = total;
}

template <class T, class R>
class ReductionLane final : public Lane {
 public:
  ReductionLane(const T& task, const Work& work, gpu::Stream& stream)
      : task_(task), work_(work), stream_(stream) {}

  static const void* kernel() { return reinterpret_cast<const void*>(&reduce_tiles<T, R>); }

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    pieces_.clear();
    std::uint64_t all_tiles = 0;
    std::uint64_t most_tiles = 0;
    for (const Piece& piece : batch) {
      const auto items = piece.value.as<Interval>();
      pieces_.push_back({items, tiles_for(items.size()), all_tiles});
      all_tiles += pieces_.back().tiles;
      most_tiles = std::max(most_tiles, pieces_.back().tiles);
    }
    const Interval whole{pieces_.front().items.begin, pieces_.back().items.end};
    guarded("the GPU", whole, batch.front().path, [&] { launch(all_tiles, most_tiles); });
    for (const Slot& total : totals_) results.push_back(Opaque::of(total.value));
  }

 private:
  /// A vector of bool has no elements to copy into.
  struct Slot {
    R value;
  };

  // A piece of fixed size comes with many others, which fill the device between them. Its tiles
  // follow from its size alone, and so does the order of its merges.
  [[nodiscard]] std::uint64_t tiles_for(std::uint64_t items) const {
    const std::uint64_t least_items =
        std::uint64_t{block_threads} * (work_.leaf_size > 0 ? 256 : 1);
    return std::clamp<std::uint64_t>((items + least_items - 1) / least_items, 1, 16384);
  }

  void launch(std::uint64_t all_tiles, std::uint64_t most_tiles) {
    const auto count = static_cast<unsigned>(pieces_.size());
    stream_.begin();
    auto* const pieces = stream_.scratch<TiledPiece>(count);
    R* const tile_results = stream_.scratch<R>(all_tiles);
    auto* const totals = stream_.scratch<Slot>(count);
    stream_.put<TiledPiece>(pieces, pieces_);
    const dim3 grid(static_cast<unsigned>(most_tiles), count);
    reduce_tiles<<<grid, block_threads, 0, stream_.handle()>>>(task_, pieces, tile_results);
    reduce_pieces<<<count, block_threads, 0, stream_.handle()>>>(task_, pieces, tile_results,
                                                                 reinterpret_cast<R*>(totals));
    totals_.resize(count);
    stream_.fetch<Slot>(totals_, totals);
  }

  const T& task_;
  const Work& work_;
  gpu::Stream& stream_;
  std::vector<TiledPiece> pieces_;
  std::vector<Slot> totals_;
};

}  // namespace rivno::detail
