// One element for each worker of a job, in one block of memory. Allocating a large aligned block
// costs a good part of a short run, so the last one of each type is kept for the next job.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <utility>

namespace rivno::detail {

template <class T>
class WorkerArray : public std::span<T> {
 public:
  /// `make(index)` returns each element, and must not throw.
  template <class Make>
  WorkerArray(int workers, const Make& make) : block_(spare.exchange(nullptr)) {
    if (block_ == nullptr || block_->room < workers) {
      release(std::exchange(block_, nullptr));
      block_ =
          new (::operator new(sizeof(Header) + workers * sizeof(T), alignment)) Header{workers};
    }
    T* const first = reinterpret_cast<T*>(block_ + 1);
    for (int index = 0; index < workers; ++index) new (first + index) T(make(index));
    std::span<T>::operator=({first, static_cast<std::size_t>(workers)});
  }
  WorkerArray(const WorkerArray&) = delete;
  WorkerArray& operator=(const WorkerArray&) = delete;
  ~WorkerArray() {
    std::destroy(this->begin(), this->end());
    release(spare.exchange(block_));
  }

 private:
  static_assert(alignof(T) >= alignof(int));
  struct alignas(T) Header {
    int room;
  };
  static constexpr std::align_val_t alignment{alignof(Header)};
  static void release(Header* block) { ::operator delete(block, alignment); }

  static inline std::atomic<Header*> spare = nullptr;
  Header* block_;
};

}  // namespace rivno::detail
