#include <nvtx3/nvToolsExt.h>

#include <array>
#include <rivno/gpu/detail/device.hpp>
#include <set>

#include "check.hpp"

namespace rivno::detail {
namespace {

/// What a Runtime keeps of a GPU from run to run.
struct OpenGpu {
  explicit OpenGpu(int number) : streams{gpu::Stream(number), gpu::Stream(number)} {
    check(cudaGetDeviceProperties(&properties, number), "cudaGetDeviceProperties");
  }

  std::array<gpu::Stream, 2> streams;
  cudaDeviceProp properties{};
  std::set<const void*> loaded_kernels;
};

/// False, with the offer's obstacle set, where the program has no code for the current device.
bool load(const void* kernel, const cudaDeviceProp& gpu, GpuOffer& offer) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
      status == cudaErrorUnsupportedPtxVersion) {
    static_cast<void>(cudaGetLastError());
    const std::string architecture = std::to_string(10 * gpu.major + gpu.minor);
    offer.obstacle = std::string("the program has no code that runs on the ") + gpu.name + " (" +
                     cudaGetErrorString(status) +
                     "); build it with CMAKE_CUDA_ARCHITECTURES=" + architecture;
    offer.deserves_warning = true;
    return false;
  }
  check(status, status == cudaErrorInvalidResourceHandle
                    ? "finding the task's kernel, which nvcc loses where a template of the "
                      "program's own is deduced from a const lambda"
                    : "loading a kernel");
  return true;
}

}  // namespace

// This makes no context, so a rank that will drive no GPU takes none of its memory.
GpuList visible_gpus() {
  const ProfileRange range("rivno: list the GPUs");
  GpuList list;
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int number = 0; status == cudaSuccess && number < count; ++number) {
    cudaDeviceProp gpu{};
    status = cudaGetDeviceProperties(&gpu, number);
    list.identities.emplace_back(std::begin(gpu.uuid.bytes), std::end(gpu.uuid.bytes));
  }
  if (status == cudaSuccess && count > 0) return list;
  static_cast<void>(cudaGetLastError());
  const char* reason = cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status);
  return {{}, std::string("no GPU was found (") + reason + ")"};
}

std::span<gpu::Stream> open_streams(const void* kernel, int number, Opaque& cache,
                                    GpuOffer& offer) {
  const ProfileRange range("rivno: open a GPU");
  if (!cache) cache = Opaque::of(std::make_unique<OpenGpu>(number));
  OpenGpu& open = *cache.as<std::unique_ptr<OpenGpu>>();
  open.streams.front().begin();
  const cudaDeviceProp& gpu = open.properties;
  if (kernel != nullptr && !open.loaded_kernels.contains(kernel)) {
    if (!load(kernel, gpu, offer)) return {};
    open.loaded_kernels.insert(kernel);
  }
  for (gpu::Stream& stream : open.streams) stream.begin_run();
  constexpr double threads_a_multiprocessor = 4;
  offer.name = gpu.name;
  offer.width = std::uint64_t(gpu.multiProcessorCount) * gpu.maxThreadsPerMultiProcessor /
                open.streams.size();
  offer.weight = threads_a_multiprocessor * gpu.multiProcessorCount;
  return open.streams;
}

std::shared_ptr<void> device_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), ("cudaMalloc of " + std::to_string(bytes) + " bytes").c_str());
  return {memory, cudaFree};
}

ProfileRange::ProfileRange(const char* name) { nvtxRangePushA(name); }
ProfileRange::~ProfileRange() { nvtxRangePop(); }

}  // namespace rivno::detail
