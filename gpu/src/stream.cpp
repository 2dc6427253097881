#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <rivno/gpu/detail/device.hpp>
#include <rivno/gpu/stream.hpp>
#include <vector>

#include "check.hpp"

namespace rivno::gpu {
namespace {

// Only a copy to or from pinned memory runs beside a kernel. Longer ones go through it in parts.
constexpr std::size_t pinned_bytes = 4 << 20;

using Clock = std::chrono::steady_clock;

// Waking from a sleep takes long enough to show in a short run. A long run soon uses this up, and
// then leaves the core to the CPU's threads.
constexpr std::chrono::milliseconds spin_of_a_run{5};

/// Whether the stream became empty within `allowance`, from which the time is taken.
bool spin_until_empty(cudaStream_t stream, Clock::duration& allowance) {
  const Clock::time_point deadline = Clock::now() + allowance;
  while (allowance > Clock::duration::zero()) {
    const cudaError_t status = cudaStreamQuery(stream);
    allowance = deadline - Clock::now();
    if (status != cudaErrorNotReady) {
      detail::check(status, "a kernel");
      return true;
    }
  }
  return false;
}

}  // namespace

using detail::check;

struct Stream::State {
  int device = 0;
  std::shared_ptr<CUstream_st> stream;
  std::shared_ptr<CUevent_st> finished;
  std::shared_ptr<std::byte> pinned;
  /// By copies to the device that are still queued.
  std::size_t pinned_used = 0;
  /// Scratch comes from the last block. Those before it were outgrown during this launch.
  std::vector<std::shared_ptr<void>> blocks;
  std::size_t capacity = 0;
  std::size_t used = 0;
  std::shared_ptr<void> counter;
  Clock::duration spin_left{};
  std::map<const void*, unsigned> resident_blocks;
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
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, pinned_bytes), "cudaMallocHost");
  state_->pinned = {static_cast<std::byte*>(pinned), cudaFreeHost};
  state_->counter = detail::device_memory(sizeof(unsigned));
  check(cudaMemsetAsync(counter(), 0, sizeof(unsigned), stream), "cudaMemset");
  // Enough for most launches, which then never wait for an allocation.
  scratch<std::byte>(4 << 20);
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
  if (!spin_until_empty(handle(), state_->spin_left)) {
    check(cudaEventRecord(state_->finished.get(), handle()), "a kernel");
    check(cudaEventSynchronize(state_->finished.get()), "a kernel");
  }
  state_->pinned_used = 0;
}

void Stream::begin_run() { state_->spin_left = spin_of_a_run; }

unsigned Stream::resident_blocks(const void* kernel, unsigned threads, std::size_t shared_bytes) {
  unsigned& known = state_->resident_blocks[kernel];
  if (known > 0) return known;
  if (shared_bytes > 0) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(shared_bytes)),
          "cudaFuncSetAttribute");
  }
  int multiprocessors = 0;
  int blocks = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device()),
        "cudaDeviceGetAttribute");
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, static_cast<int>(threads),
                                                      shared_bytes),
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  if (blocks == 0)
    throw std::runtime_error("the kernel needs more of a multiprocessor than there is");
  known = static_cast<unsigned>(blocks * multiprocessors);
  return known;
}

unsigned* Stream::counter() const { return static_cast<unsigned*>(state_->counter.get()); }
void* Stream::mapped_result() const { return state_->pinned.get(); }

void* Stream::scratch_bytes(std::size_t count, std::size_t each) {
  constexpr std::size_t alignment = 256;
  // Far beyond any device, and far from overflow.
  constexpr std::size_t most_bytes = std::size_t{1} << 60;
  const std::size_t bytes = std::min(count, most_bytes / each) * each;
  const std::size_t rounded = (bytes / alignment + 1) * alignment;
  if (state_->used + rounded > state_->capacity) {
    // Room for all that this launch has asked for, so that the next needs one block.
    const std::size_t capacity = state_->capacity + rounded;
    state_->blocks.push_back(detail::device_memory(capacity));
    state_->capacity = capacity;
    state_->used = 0;
  }
  void* const memory = static_cast<std::byte*>(state_->blocks.back().get()) + state_->used;
  state_->used += rounded;
  return memory;
}

void Stream::put_bytes(void* to, std::span<const std::byte> from) {
  for (std::size_t at = 0, part = 0; at < from.size(); at += part) {
    part = std::min(from.size() - at, pinned_bytes);
    if (state_->pinned_used + part > pinned_bytes) wait();
    std::byte* const staged = state_->pinned.get() + state_->pinned_used;
    state_->pinned_used += part;
    std::memcpy(staged, &from[at], part);
    check(cudaMemcpyAsync(static_cast<std::byte*>(to) + at, staged, part, cudaMemcpyHostToDevice,
                          handle()),
          "a copy to the device");
  }
}

void Stream::fetch_bytes(std::span<std::byte> to, const void* from) {
  const detail::ProfileRange range("rivno: wait and fetch");
  check(cudaGetLastError(), "a kernel launch");
  if (to.empty()) wait();
  for (std::size_t at = 0, part = 0; at < to.size(); at += part) {
    part = std::min(to.size() - at, pinned_bytes);
    check(cudaMemcpyAsync(state_->pinned.get(), static_cast<const std::byte*>(from) + at, part,
                          cudaMemcpyDeviceToHost, handle()),
          "a copy from the device");
    wait();
    std::memcpy(&to[at], state_->pinned.get(), part);
  }
}

}  // namespace rivno::gpu
