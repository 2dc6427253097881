// A worker's place on a GPU, for a task that launches its own kernels.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

struct CUstream_st;

namespace rivno::gpu {

/// Each call throws `std::runtime_error` on a CUDA error, which fails the run on every rank.
class Stream {
 public:
  explicit Stream(int device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  /// The `cudaStream_t` to launch on.
  [[nodiscard]] CUstream_st* handle() const;
  [[nodiscard]] int device() const;

  /// Uninitialised device memory that lasts until `launch` returns. It is reused, so a launch that
  /// needs no more than the last ones allocates nothing.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  T* scratch(std::size_t count) {
    return static_cast<T*>(scratch_bytes(count, sizeof(T)));
  }

  /// Queues a copy to the device.
  template <class T>
  void put(T* device_memory, std::span<const T> values) {
    put_bytes(device_memory, std::as_bytes(values));
  }

  /// Waits for what is queued, and copies from the device.
  template <class T>
  void fetch(std::span<T> values, const T* device_memory) {
    fetch_bytes(std::as_writable_bytes(values), device_memory);
  }

  /// Returns when what is queued has finished. It spins for the first few milliseconds of a run's
  /// waiting, and sleeps after that.
  void wait();

  /// Makes the device current on this thread and takes back the scratch memory. Rivno calls it
  /// before each `launch`.
  void begin();

  // The rest is for Rivno.

  /// Lets `wait` spin again.
  void begin_run();
  /// How many blocks of a kernel the device can run at once. The first call for a kernel grants it
  /// that much dynamic shared memory, and later ones repeat the answer.
  unsigned resident_blocks(const void* kernel, unsigned threads, std::size_t shared_bytes = 0);
  /// A word of device memory that is 0, and that a kernel must leave at 0.
  [[nodiscard]] unsigned* counter() const;
  /// Host memory that a kernel can write its result to. The next copy overwrites it.
  [[nodiscard]] void* mapped_result() const;

 private:
  void* scratch_bytes(std::size_t count, std::size_t each);
  void put_bytes(void* to, std::span<const std::byte> from);
  void fetch_bytes(std::span<std::byte> to, const void* from);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rivno::gpu
