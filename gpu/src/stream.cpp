#include <algorithm>
#include <rivno/gpu/stream.hpp>
#include <vector>

#include "check.hpp"

namespace rivno::gpu {

using detail::check;

struct Stream::State {
  int device = 0;
  std::shared_ptr<CUstream_st> stream;
  std::shared_ptr<CUevent_st> finished;
  /// Scratch comes from the last block. Those before it were outgrown during this launch.
  std::vector<std::shared_ptr<void>> blocks;
  std::size_t capacity = 0;
  std::size_t used = 0;
};

Stream::Stream(int device) : state_(std::make_unique<State>()) {
  state_->device = device;
  begin();
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
  state_->stream = {stream, cudaStreamDestroy};
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming),
        "cudaEventCreate");
  state_->finished = {event, cudaEventDestroy};
}

Stream::~Stream() = default;

CUstream_st* Stream::handle() const { return state_->stream.get(); }
int Stream::device() const { return state_->device; }

void Stream::begin() {
  check(cudaSetDevice(state_->device), "cudaSetDevice");
  if (state_->blocks.size() > 1) {
    state_->blocks.erase(state_->blocks.begin(), state_->blocks.end() - 1);
  }
  state_->used = 0;
}

void Stream::wait() {
  check(cudaGetLastError(), "a kernel launch");
  check(cudaEventRecord(state_->finished.get(), handle()), "a kernel");
  check(cudaEventSynchronize(state_->finished.get()), "a kernel");
}

void* Stream::scratch_bytes(std::size_t bytes) {
  constexpr std::size_t alignment = 256;
  const std::size_t rounded = (bytes / alignment + 1) * alignment;
  if (state_->used + rounded > state_->capacity) {
    // Room for all that this launch has asked for, so that the next needs one block.
    const std::size_t capacity = std::max<std::size_t>(state_->capacity + rounded, 1 << 20);
    state_->blocks.push_back(detail::device_memory(capacity));
    state_->capacity = capacity;
    state_->used = 0;
  }
  void* const memory = static_cast<std::byte*>(state_->blocks.back().get()) + state_->used;
  state_->used += rounded;
  return memory;
}

void Stream::copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle()), "cudaMemcpyAsync");
}

}  // namespace rivno::gpu
