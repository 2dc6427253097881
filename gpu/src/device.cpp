#include <rivno/gpu/detail/device.hpp>

#include "check.hpp"

namespace rivno::detail {
namespace {

/// What a Runtime remembers of its GPU, since asking again would cost every run microseconds.
struct Found {
  std::unique_ptr<gpu::Stream> stream;
  std::string absence;
  cudaDeviceProp properties{};
};

Found look_for_gpu(int rank_on_host) {
  Found found;
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) {
    static_cast<void>(cudaGetLastError());
    found.absence = std::string("no GPU was found (") +
                    cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status) + ")";
    return found;
  }
  const int device = rank_on_host % count;
  check(cudaGetDeviceProperties(&found.properties, device), "cudaGetDeviceProperties");
  found.stream = std::make_unique<gpu::Stream>(device);
  return found;
}

}  // namespace

gpu::Stream* find_gpu(const void* kernel, int rank_on_host, Opaque& cache, GpuOffer& offer) {
  if (!cache) cache = Opaque::of(look_for_gpu(rank_on_host));
  const Found& found = cache.as<Found>();
  if (!found.stream) {
    offer.obstacle = found.absence;
    return nullptr;
  }
  found.stream->begin();
  const cudaDeviceProp& gpu = found.properties;
  cudaFuncAttributes attributes{};
  if (const cudaError_t status = kernel ? cudaFuncGetAttributes(&attributes, kernel) : cudaSuccess;
      status != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    const std::string architecture = std::to_string(10 * gpu.major + gpu.minor);
    offer.obstacle = std::string("the program has no code that runs on the ") + gpu.name + " (" +
                     cudaGetErrorString(status) +
                     "); build it with CMAKE_CUDA_ARCHITECTURES=" + architecture;
    offer.deserves_warning = true;
    return nullptr;
  }
  offer.width = std::uint64_t(gpu.multiProcessorCount) * gpu.maxThreadsPerMultiProcessor;
  offer.capacity = gpu.multiProcessorCount;
  return found.stream.get();
}

std::shared_ptr<void> device_zeros(std::size_t bytes, gpu::Stream& stream) {
  std::shared_ptr<void> memory = device_memory(bytes);
  check(cudaMemsetAsync(memory.get(), 0, bytes, stream.handle()), "cudaMemsetAsync");
  return memory;
}

}  // namespace rivno::detail
