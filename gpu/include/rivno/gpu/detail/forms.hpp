// Tells the runtime which tasks have a GPU form, and opens an executor for each.
#pragma once

#include <algorithm>
#include <rivno/detail/task_traits.hpp>
#include <rivno/detail/typed_work.hpp>
#include <rivno/gpu/detail/device.hpp>
#include <rivno/gpu/detail/launch_executor.hpp>
#include <rivno/gpu/reduction.hpp>
#include <rivno/gpu/tally.hpp>

#if defined(RIVNO_HAS_CUDA) && defined(__CUDACC__)
#include <rivno/gpu/detail/image_executor.cuh>
#include <rivno/gpu/detail/reduction_executor.cuh>
#include <rivno/gpu/detail/search_executor.cuh>
#include <rivno/gpu/detail/tally_executor.cuh>
#endif

namespace rivno::detail {

/// A form whose executors are `GpuExecutor`s, one a stream, and at most `Executors` of them.
template <class T, class GpuExecutor, std::size_t Executors = 2>
struct FormWithExecutor {
  static constexpr bool exists = true;

#ifdef RIVNO_HAS_CUDA
  static GpuList list(const T& /*task*/) { return visible_gpus(); }

  static GpuOffer open(const T& task, const Work& work, int number, Opaque& cache) {
    GpuOffer offer;
    for (gpu::Stream& stream : open_streams(GpuExecutor::kernel(), number, cache, offer)) {
      if (offer.executors.size() == Executors) break;
      offer.executors.push_back(std::make_unique<GpuExecutor>(task, work, stream));
    }
    if constexpr (requires { GpuExecutor::batch_pieces; })
      offer.batch_pieces = GpuExecutor::batch_pieces;
    if constexpr (requires { task.least_launch(); }) {
      offer.width = std::max<std::uint64_t>(task.least_launch(), 1);
    }
    return offer;
  }
#else
  static GpuList list(const T& /*task*/) { return {{}, "the program was built without CUDA"}; }
  static GpuOffer open(const T& /*task*/, const Work& /*work*/, int /*number*/, Opaque& /*cache*/) {
    return {};
  }
#endif
};

inline GpuOffer no_executors_since(const char* obstacle) {
  GpuOffer offer;
  offer.obstacle = obstacle;
  return offer;
}

template <class T, class S>
  requires Launches<T, S>
struct GpuForm<T, S> : FormWithExecutor<T, LaunchExecutor<T, S>> {};

#if defined(RIVNO_HAS_CUDA) && defined(__CUDACC__)
template <class R, class Item, class Merge>
struct GpuForm<gpu::Reduction<R, Item, Merge>, Interval>
    : FormWithExecutor<gpu::Reduction<R, Item, Merge>, ReductionExecutor<R, Item, Merge>> {};

template <class Function>
struct GpuForm<gpu::Image<Function>, Interval>
    : FormWithExecutor<gpu::Image<Function>, ImageExecutor<Function>> {};

template <class Count, class Score>
struct GpuForm<gpu::Tally<Count, Score>, Interval>
    : FormWithExecutor<gpu::Tally<Count, Score>, TallyExecutor<Count, Score>> {
  static GpuOffer open(const gpu::Tally<Count, Score>& task, const Work& work, int number,
                       Opaque& cache) {
    if (std::floating_point<Count> && work.mode == MergeMode::reproducible) {
      return no_executors_since("atomic additions of floating-point numbers are not reproducible");
    }
    return GpuForm::FormWithExecutor::open(task, work, number, cache);
  }
};

// One executor, since its launch takes the whole device.
template <class T, class Node>
  requires CountsChildren<T, Node> && CommutativeTree<T, Node> && (!GuidedTree<T, Node>)
struct GpuForm<T, SearchOf<Node>> : FormWithExecutor<T, SearchExecutor<T, Node>, 1> {
  static GpuOffer open(const T& tree, const Work& work, int number, Opaque& cache) {
    if (work.mode == MergeMode::reproducible) {
      return no_executors_since("a search on a GPU merges in any order, which is not reproducible");
    }
    GpuOffer offer = GpuForm::FormWithExecutor::open(tree, work, number, cache);
    offer.explores = true;
    return offer;
  }
};
#endif

}  // namespace rivno::detail
