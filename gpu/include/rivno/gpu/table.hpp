// Read-only data that a task reads alike on the CPU and on any GPU, where it is copied only once.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <rivno/gpu/stream.hpp>
#include <rivno/host_device.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace rivno::detail {

/// What the copies of one table share.
struct TableStore {
  virtual ~TableStore() = default;

  std::span<const std::byte> bytes;
  std::size_t element_bytes = 0;
  /// A device holds every element's first word, then every second word, and so on.
  std::size_t word_bytes = 0;
  std::atomic<std::size_t> owners = 1;
  std::mutex mutex;
  std::map<int, std::shared_ptr<void>> on_device;
};

/// The table's elements on the stream's device, copied there if they are not yet.
const void* resident(TableStore& store, gpu::Stream& stream);

/// While an executor copies a task for its device, this redirects the tables in it. `place` is
/// `resident`, which a program without CUDA cannot name.
struct TableBinding {
  gpu::Stream* stream = nullptr;
  const void* (*place)(TableStore&, gpu::Stream&) = nullptr;
};
inline thread_local TableBinding binding;

/// A copy of `value` whose tables point to the stream's device.
template <class T>
T bound_to(gpu::Stream& stream, const T& value) {
  binding = {&stream, resident};
  const std::unique_ptr<TableBinding, void (*)(TableBinding*)> until_return(
      &binding, [](TableBinding* b) { *b = {}; });
  return value;
}

}  // namespace rivno::detail

namespace rivno::gpu {

/// How a table of structures lies on a device. With `fields`, threads that read one field of
/// neighbouring elements read neighbouring bytes, and fields that they do not read cost nothing.
enum class Layout : std::uint8_t { elements, fields };

/// Hold it by value in a function object or a tree. Copies share the data, and the last frees it.
template <class T, Layout DeviceLayout = Layout::elements>
class Table {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>,
                "rivno: a table's elements must be trivially copyable, and not bool.");
  static constexpr bool by_fields = DeviceLayout == Layout::fields;
  using Word = std::conditional_t<alignof(T) >= 4,
                                  std::conditional_t<alignof(T) >= 8, std::uint64_t, std::uint32_t>,
                                  std::conditional_t<alignof(T) == 2, std::uint16_t, std::uint8_t>>;

 public:
  explicit Table(std::vector<T> values = {})
      : size_(values.size()), store_(new Store(std::move(values))), data_(store_->bytes.data()) {}

  RIVNO_HOST_DEVICE Table(const Table& other)
      : size_(other.size_), store_(other.store_), data_(other.data_) {
#ifndef __CUDA_ARCH__
    const detail::TableBinding binding = detail::binding;
    if (binding.stream != nullptr) data_ = binding.place(*store_, *binding.stream);
    ++store_->owners;
#endif
  }
  Table& operator=(Table other) {
    std::swap(size_, other.size_);
    std::swap(store_, other.store_);
    std::swap(data_, other.data_);
    return *this;
  }
  // The count is kept by hand, since a std::shared_ptr cannot be a member on a device.
  RIVNO_HOST_DEVICE ~Table() {
#ifndef __CUDA_ARCH__
    if (--store_->owners == 0) delete store_;
#endif
  }

  /// A copy to pass to a kernel of the task's own. Only the device may read its elements.
  [[nodiscard]] Table on(Stream& stream) const { return detail::bound_to(stream, *this); }

  [[nodiscard]] RIVNO_HOST_DEVICE std::size_t size() const { return size_; }

  RIVNO_HOST_DEVICE std::conditional_t<by_fields, T, const T&> operator[](std::size_t index) const {
#ifdef __CUDA_ARCH__
    if constexpr (by_fields) {
      std::array<Word, sizeof(T) / sizeof(Word)> words;
#pragma unroll
      for (std::size_t word = 0; word < words.size(); ++word) {
        words[word] = static_cast<const Word*>(data_)[word * size_ + index];
      }
      T element;
      memcpy(&element, words.data(), sizeof element);
      return element;
    } else
#endif
      return static_cast<const T*>(data_)[index];
  }

  /// For Rivno: what ranks and checkpoints compare of a task's table.
  [[nodiscard]] std::span<const T> rivno_data() const {
    return {reinterpret_cast<const T*>(store_->bytes.data()), size_};
  }

 private:
  struct Store final : detail::TableStore {
    explicit Store(std::vector<T> its_values) : values(std::move(its_values)) {
      bytes = std::as_bytes(std::span(values));
      element_bytes = sizeof(T);
      word_bytes = by_fields ? sizeof(Word) : sizeof(T);
    }
    std::vector<T> values;
  };

  std::size_t size_;
  detail::TableStore* store_;
  const void* data_;
};

}  // namespace rivno::gpu
