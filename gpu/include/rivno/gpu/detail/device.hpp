// What the executors on a GPU need of the compiled library.
#pragma once

#include <cstddef>
#include <memory>
#include <rivno/detail/work.hpp>
#include <rivno/gpu/stream.hpp>
#include <span>

namespace rivno::detail {

GpuList visible_gpus();

/// Fills in everything but the executors, and returns the device's two streams; none, with the
/// obstacle set, where it has no code for `kernel`.
std::span<gpu::Stream> open_streams(const void* kernel, int number, Opaque& cache, GpuOffer& offer);

/// On the current device. It frees itself.
std::shared_ptr<void> device_memory(std::size_t bytes);

/// Marks its own lifetime on a profiler's timeline, through NVTX.
class ProfileRange {
 public:
  explicit ProfileRange(const char* name);
  ProfileRange(const ProfileRange&) = delete;
  ProfileRange& operator=(const ProfileRange&) = delete;
  ~ProfileRange();
};

}  // namespace rivno::detail
