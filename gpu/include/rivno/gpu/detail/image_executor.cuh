// Paints pixels into a tile that stays on the GPU until it is full, or its range is finished.
#pragma once

#include <algorithm>
#include <rivno/gpu/detail/item_executor.hpp>
#include <rivno/gpu/image.hpp>

namespace rivno::detail {

template <class Function, class Pixel>
// NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes copies.
__global__ void paint(const Function pixel, std::int64_t first, unsigned count, Pixel* tile) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) tile[i] = pixel(first + i);
}

template <class Function>
class ImageExecutor final : public ItemExecutor<gpu::Image<Function>> {
  using Task = gpu::Image<Function>;
  using Pixel = typename Task::Pixel;
  static constexpr std::size_t tile_pixels = (std::size_t{32} << 20) / sizeof(Pixel) + 1;

 public:
  using ItemExecutor<Task>::ItemExecutor;

  static const void* kernel() {
    return reinterpret_cast<const void*>(&paint<InKernel<Function>, Pixel>);
  }

  Opaque take_held() override {
    if (!std::exchange(holds_, false)) return {};
    guarded("the GPU", [&] { fetch_tile(); });
    return Opaque::of(std::exchange(fetched_, {}));
  }

 private:
  void launch(const Task& task, std::span<const ItemRun> runs, std::span<Opaque> results) override {
    gpu::Stream& stream = this->stream_;
    if (tile_ == nullptr) tile_ = stream.scratch<Pixel>(tile_pixels);
    holds_ = true;
    for (const ItemRun& run : runs) {
      for (Interval rest = run.items; rest.size() > 0;) {
        const auto count = static_cast<unsigned>(std::min(rest.size(), tile_pixels - painted_));
        paint<<<count / block_threads + 1, block_threads, 0, stream.handle()>>>(
            task.pixel, rest.begin, count, tile_ + painted_);
        rest.begin += count;
        painted_ += count;
        if (painted_ == tile_pixels) fetch_tile();
      }
    }
    stream.wait();
    if (this->work_.mode == MergeMode::reproducible) results.front() = take_held();
  }

  void fetch_tile() {
    fetched_.resize(fetched_.size() + painted_);
    this->stream_.template fetch<Pixel>(std::span(fetched_).last(std::exchange(painted_, 0)),
                                        tile_);
  }

  Pixel* tile_ = nullptr;
  std::size_t painted_ = 0;
  std::vector<Pixel> fetched_;
  bool holds_ = false;
};

}  // namespace rivno::detail
