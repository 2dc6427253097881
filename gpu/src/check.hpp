// CUDA's statuses as exceptions, and its memory as an owner.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace rivno::detail {

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  // Or the next launch would report it again.
  static_cast<void>(cudaGetLastError());
  throw std::runtime_error(std::string(call) + ": " + cudaGetErrorString(status));
}

inline std::shared_ptr<void> device_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "cudaMalloc");
  return {memory, cudaFree};
}

}  // namespace rivno::detail
