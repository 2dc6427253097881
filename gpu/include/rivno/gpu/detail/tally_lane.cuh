// Scores items into bins that stay on the GPU until the job ends.
#pragma once

#include <algorithm>
#include <rivno/detail/typed_work.hpp>
#include <rivno/gpu/detail/device.hpp>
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
class TallyLane final : public Lane {
 public:
  TallyLane(const gpu::Tally<Count, Score>& task, const Work& work, gpu::Stream& stream)
      : task_(task), work_(work), stream_(stream) {}

  static const void* kernel() { return reinterpret_cast<const void*>(&score_items<Count, Score>); }

  // Only integer bins come here in a reproducible job, and they are exact in any order. So the
  // batch's first piece can carry the scores of all.
  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    const Interval items{batch.front().value.as<Interval>().begin,
                         batch.back().value.as<Interval>().end};
    guarded("the GPU", items, batch.front().path, [&] {
      constexpr unsigned threads = 256;
      const auto blocks =
          static_cast<unsigned>(std::min<std::uint64_t>(items.size() / threads + 1, 1 << 16));
      stream_.begin();
      if (!counts_) counts_ = device_zeros((task_.bins + 1) * sizeof(Count), stream_);
      score_items<<<blocks, threads, 0, stream_.handle()>>>(
          task_.score, items, gpu::Bins(static_cast<Count*>(counts_.get()), task_.bins));
      stream_.wait();
    });
    results.push_back(work_.tallies ? Opaque{} : take_tally());
    results.resize(results.size() + batch.size() - 1);
  }

  Opaque take_tally() override {
    return guarded("the GPU", [&] {
      std::vector<Count> counts(task_.bins + 1);
      if (counts_) stream_.fetch<Count>(counts, static_cast<Count*>(counts_.get()));
      counts_.reset();
      if (counts.back() != 0) gpu::Bins<Count>::throw_outside(task_.bins);
      counts.pop_back();
      return Opaque::of(std::move(counts));
    });
  }

 private:
  const gpu::Tally<Count, Score>& task_;
  const Work& work_;
  gpu::Stream& stream_;
  std::shared_ptr<void> counts_;
};

}  // namespace rivno::detail
