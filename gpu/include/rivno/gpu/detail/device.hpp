// What the lanes on a GPU need of the compiled library.
#pragma once

#include <cstddef>
#include <memory>
#include <rivno/detail/work.hpp>
#include <rivno/gpu/stream.hpp>

namespace rivno::detail {

/// Fills in everything but the lane, and returns the rank's stream; null, with the obstacle set,
/// where there is no GPU, or none that has code for `kernel`.
gpu::Stream* find_gpu(const void* kernel, int rank_on_host, Opaque& cache, GpuOffer& offer);

/// Zeroed device memory that frees itself.
std::shared_ptr<void> device_zeros(std::size_t bytes, gpu::Stream& stream);

}  // namespace rivno::detail
