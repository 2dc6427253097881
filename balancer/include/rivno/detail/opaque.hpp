// A user's subproblem or result, as compiled code carries it without knowing its type.
#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

namespace rivno::detail {

using Bytes = std::vector<std::byte>;

/// It may own memory, so its size does not follow from its type.
template <class T>
concept VariesInSize = !std::is_trivially_destructible_v<T>;

/// Unlike std::any it takes move-only types, and keeps a small plain value off the heap.
class Opaque {
 public:
  Opaque() = default;
  Opaque(Opaque&& other) noexcept
      : storage_(other.storage_), destroy_(std::exchange(other.destroy_, nullptr)) {}
  Opaque& operator=(Opaque&& other) noexcept {
    if (this != &other) {
      reset();
      storage_ = other.storage_;
      destroy_ = std::exchange(other.destroy_, nullptr);
    }
    return *this;
  }
  ~Opaque() { reset(); }

  template <class T>
  static Opaque of(T value) {
    Opaque made;
    if constexpr (fits<T>) {
      ::new (made.storage_.data()) T(std::move(value));
      made.destroy_ = [](Opaque&) {};
    } else {
      ::new (made.storage_.data()) T*(new T(std::move(value)));
      made.destroy_ = &destroy_on_heap<T>;
    }
    return made;
  }

  /// `T` must be the type that was put in.
  template <class T>
  [[nodiscard]] T& as() {
    if constexpr (fits<T>) {
      return *std::launder(reinterpret_cast<T*>(storage_.data()));
    } else {
      return **std::launder(reinterpret_cast<T**>(storage_.data()));
    }
  }
  template <class T>
  [[nodiscard]] const T& as() const {
    return const_cast<Opaque*>(this)->as<T>();
  }

  template <class T>
  [[nodiscard]] bool holds() const {
    static_assert(!fits<T>, "values that are kept in place cannot be told apart");
    return destroy_ == &destroy_on_heap<T>;
  }

  explicit operator bool() const { return destroy_ != nullptr; }

 private:
  static constexpr std::size_t capacity = 48;
  template <class T>
  static constexpr bool fits =
      std::is_trivially_copyable_v<T> && sizeof(T) <= capacity && alignof(T) <= alignof(void*);

  template <class T>
  static void destroy_on_heap(Opaque& self) {
    delete &self.as<T>();
  }

  void reset() noexcept {
    if (destroy_ != nullptr) std::exchange(destroy_, nullptr)(*this);
  }

  alignas(void*) std::array<std::byte, capacity> storage_{};
  void (*destroy_)(Opaque&) = nullptr;
};

}  // namespace rivno::detail
