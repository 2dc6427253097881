#include <nvtx3/nvToolsExt.h>

#include <array>
#include <rivno/gpu/detail/device.hpp>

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
};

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
  cudaFuncAttributes attributes{};
  const cudaError_t status = kernel ? cudaFuncGetAttributes(&attributes, kernel) : cudaSuccess;
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
      status == cudaErrorUnsupportedPtxVersion) {
    static_cast<void>(cudaGetLastError());
    const std::string architecture = std::to_string(10 * gpu.major + gpu.minor);
    offer.obstacle = std::string("the program has no code that runs on the ") + gpu.name + " (" +
                     cudaGetErrorString(status) +
                     "); build it with CMAKE_CUDA_ARCHITECTURES=" + architecture;
    offer.deserves_warning = true;
    return {};
  }
  check(status, status == cudaErrorInvalidResourceHandle
                    ? "finding the task's kernel, which nvcc loses where a template of the "
                      "program's own is deduced from a const lambda"
                    : "loading a kernel");
  constexpr double threads_a_multiprocessor = 4;
  offer.name = gpu.name;
  offer.width = std::uint64_t(gpu.multiProcessorCount) * gpu.maxThreadsPerMultiProcessor /
                open.streams.size();
  offer.weight = threads_a_multiprocessor * gpu.multiProcessorCount;
  return open.streams;
}

unsigned resident_blocks(const void* kernel, unsigned threads, int device) {
  int multiprocessors = 0;
  int blocks = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device),
        "cudaDeviceGetAttribute");
  check(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, static_cast<int>(threads), 0),
      "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  if (blocks == 0)
    throw std::runtime_error("the kernel needs more of a multiprocessor than there is");
  return static_cast<unsigned>(blocks * multiprocessors);
}

std::shared_ptr<void> device_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), ("cudaMalloc of " + std::to_string(bytes) + " bytes").c_str());
  return {memory, cudaFree};
}

ProfileRange::ProfileRange(const char* name) { nvtxRangePushA(name); }
ProfileRange::~ProfileRange() { nvtxRangePop(); }

}  // namespace rivno::detail
