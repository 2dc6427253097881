// The executor of a task that launches its own kernels.
#pragma once

#include <rivno/detail/task_traits.hpp>
#include <rivno/detail/typed_work.hpp>
#include <rivno/gpu/detail/device.hpp>
#include <rivno/gpu/detail/device_views.hpp>
#include <rivno/gpu/tally.hpp>

namespace rivno::detail {

template <class T, class S, class... Extras>
concept LaunchesWith =
    requires(const T& task, const S& piece, gpu::Stream& stream, Extras&... extras) {
      { task.launch(piece, stream, extras...) } -> std::same_as<Result<T, S>>;
    };
template <class T, class S>
concept Launches = !Tally<T> && (LaunchesWith<T, S> || LaunchesWith<T, S, Context>);

#ifdef __CUDACC__
/// Stands for a task's own kernels, which were built for the same GPUs if they are in this file.
template <class T>
__global__ void probe_kernel() {}
#endif

/// Runs a task's own `launch`.
template <class T, class S>
class LaunchExecutor final : public Executor {
 public:
  LaunchExecutor(const T& task, const Work& /*work*/, gpu::Stream& stream)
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
      const ProfileRange range("rivno: launch");
      const S& subproblem = piece.value.as<S>();
      results.push_back(guarded("launch", subproblem, piece.path, [&] {
        stream_.begin();
        const std::span<const Binding> on_host = bindings();
        bind(views_.upload(on_host));
        Opaque result = Opaque::of(launch(subproblem, piece.path));
        stream_.wait();
        views_.download(on_host);
        return result;
      }));
    }
  }

 private:
  Result<T, S> launch(const S& piece, [[maybe_unused]] SplitPath path) {
    if constexpr (LaunchesWith<T, S, Context>) {
      return task_.launch(piece, stream_, context_at(path));
    } else {
      return task_.launch(piece, stream_);
    }
  }

  const T& task_;
  gpu::Stream& stream_;
  DeviceViews views_{stream_};
};

}  // namespace rivno::detail
