// Scores items into bins that stay on the GPU until the job ends.
#pragma once

#include <algorithm>
#include <rivno/gpu/detail/item_executor.hpp>
#include <rivno/gpu/tally.hpp>

namespace rivno::detail {

template <class Count, class Score>
__global__ void score_items(const Score score, const Interval items, const gpu::Bins<Count> bins) {
  const std::uint64_t threads = std::uint64_t{gridDim.x} * blockDim.x;
  for (std::uint64_t i = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < items.size();
       i += threads) {
    score(static_cast<std::int64_t>(static_cast<std::uint64_t>(items.begin) + i), bins);
  }
}

template <class Count, class Score>
class TallyExecutor final : public ItemExecutor<gpu::Tally<Count, Score>> {
  using Task = gpu::Tally<Count, Score>;

 public:
  TallyExecutor(const Task& task, const Work& work, gpu::Stream& stream)
      : ItemExecutor<Task>(task, work, stream), bins_(task.bins) {}

  static const void* kernel() { return reinterpret_cast<const void*>(&score_items<Count, Score>); }

  Opaque take_tally() override {
    if (!std::exchange(scored_, false)) return {};
    return guarded("the GPU", [&] {
      std::vector<Count> counts(bins_ + 1);
      this->stream_.template fetch<Count>(counts, counts_);
      if (counts.back() != 0) gpu::Bins<Count>::throw_outside(bins_);
      counts.pop_back();
      return Opaque::of(std::move(counts));
    });
  }

 private:
  void launch(const Task& task, std::span<const ItemRun> runs, std::span<Opaque> results) override {
    gpu::Stream& stream = this->stream_;
    if (counts_ == nullptr) counts_ = stream.scratch<Count>(bins_ + 1);
    if (!std::exchange(scored_, true)) {
      cudaMemsetAsync(counts_, 0, (bins_ + 1) * sizeof(Count), stream.handle());
    }
    for (const ItemRun& run : runs) {
      const auto blocks = static_cast<unsigned>(
          std::min<std::uint64_t>(run.items.size() / block_threads + 1, 1 << 16));
      score_items<<<blocks, block_threads, 0, stream.handle()>>>(task.score, run.items,
                                                                 gpu::Bins(counts_, bins_));
    }
    stream.wait();
    // Only integer bins come here in a reproducible job, and they are exact in any order. So the
    // batch's first piece can carry the scores of all.
    if (!this->work_.tallies()) results.front() = take_tally();
  }

  std::size_t bins_;
  Count* counts_ = nullptr;
  bool scored_ = false;
};

}  // namespace rivno::detail
