// CUDA's statuses as exceptions.
#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace rivno::detail {

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  // Or the next launch would report it again.
  static_cast<void>(cudaGetLastError());
  throw std::runtime_error(std::string(call) + ": " + cudaGetErrorString(status));
}

}  // namespace rivno::detail
