// Tells the runtime which tasks have a GPU form, and opens a lane for each.
#pragma once

#include <rivno/detail/task_traits.hpp>
#include <rivno/detail/typed_work.hpp>
#include <rivno/gpu/detail/device.hpp>
#include <rivno/gpu/reduction.hpp>
#include <rivno/gpu/tally.hpp>

#if defined(RIVNO_HAS_CUDA) && defined(__CUDACC__)
#include <rivno/gpu/detail/reduction_lane.cuh>
#include <rivno/gpu/detail/tally_lane.cuh>
#endif

namespace rivno::detail {

template <class GpuLane, class T>
GpuOffer offer_lane([[maybe_unused]] const T& task, [[maybe_unused]] const Work& work,
                    [[maybe_unused]] int rank_on_host, [[maybe_unused]] Opaque& cache) {
  GpuOffer offer;
#ifdef RIVNO_HAS_CUDA
  if (gpu::Stream* stream = find_gpu(GpuLane::kernel(), rank_on_host, cache, offer)) {
    offer.lane = std::make_unique<GpuLane>(task, work, *stream);
  }
#else
  offer.obstacle = "the program was built without CUDA";
#endif
  return offer;
}

template <class T, class S>
concept Launches = !Tally<T> && requires(const T& task, const S& piece, gpu::Stream& stream) {
  { task.launch(piece, stream) } -> std::same_as<Result<T, S>>;
};

#ifdef __CUDACC__
/// Stands for a task's own kernels, which were built for the same GPUs if they are in this file.
template <class T>
__global__ void probe_kernel() {}
#endif

/// Runs a task's own `launch`.
template <class T, class S>
class LaunchLane final : public Lane {
 public:
  LaunchLane(const T& task, const Work& /*work*/, gpu::Stream& stream)
      : task_(task), stream_(stream) {}

  static const void* kernel() {
#ifdef __CUDACC__
    return reinterpret_cast<const void*>(&probe_kernel<T>);
#else
    return nullptr;
#endif
  }

  void compute(std::span<const Piece> batch, std::vector<Opaque>& results) override {
    for (const Piece& piece : batch) {
      const S& subproblem = piece.value.as<S>();
      results.push_back(guarded("launch", subproblem, piece.path, [&] {
        stream_.begin();
        Opaque result = Opaque::of(task_.launch(subproblem, stream_));
        stream_.wait();
        return result;
      }));
    }
  }

 private:
  const T& task_;
  gpu::Stream& stream_;
};

template <class T, class GpuLane>
struct FormWithLane {
  static constexpr bool exists = true;
  static GpuOffer open(const T& task, const Work& work, int rank_on_host, Opaque& cache) {
    return offer_lane<GpuLane>(task, work, rank_on_host, cache);
  }
};

template <class T, class S>
  requires Launches<T, S>
struct GpuForm<T, S> : FormWithLane<T, LaunchLane<T, S>> {};

#if defined(RIVNO_HAS_CUDA) && defined(__CUDACC__)
template <class R, class Item, class Merge>
struct GpuForm<gpu::Reduction<R, Item, Merge>, Interval>
    : FormWithLane<gpu::Reduction<R, Item, Merge>,
                   ReductionLane<gpu::Reduction<R, Item, Merge>, R>> {};

template <class Count, class Score>
struct GpuForm<gpu::Tally<Count, Score>, Interval> {
  static constexpr bool exists = true;
  static GpuOffer open(const gpu::Tally<Count, Score>& task, const Work& work, int rank_on_host,
                       Opaque& cache) {
    if (std::integral<Count> || work.mode != MergeMode::reproducible) {
      return offer_lane<TallyLane<Count, Score>>(task, work, rank_on_host, cache);
    }
    GpuOffer offer;
    offer.obstacle = "atomic additions of floating-point numbers are not reproducible";
    return offer;
  }
};
#endif

}  // namespace rivno::detail
