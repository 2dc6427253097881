// A stack of small tree nodes, whose top a hot loop can keep in a register.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace rivno::detail {

/// Cheap to copy, and needs no destructor. Unlike "trivially copyable", this admits `std::pair`.
template <class Node>
concept SmallNode = std::semiregular<Node> && std::is_trivially_copy_constructible_v<Node> &&
                    std::is_trivially_destructible_v<Node> && (sizeof(Node) <= 64);

template <class Node>
class SmallNodeStack {
 public:
  SmallNodeStack() = default;
  SmallNodeStack(SmallNodeStack&& other) noexcept { *this = std::move(other); }
  SmallNodeStack& operator=(SmallNodeStack&& other) noexcept {
    std::swap(bottom_, other.bottom_);
    std::swap(top_, other.top_);
    std::swap(limit_, other.limit_);
    return *this;
  }
  ~SmallNodeStack() { release(); }

  // These are as in `std::vector`.
  [[nodiscard]] Node* begin() const { return bottom_; }
  [[nodiscard]] Node* end() const { return top_; }
  [[nodiscard]] bool empty() const { return top_ == bottom_; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(top_ - bottom_); }
  [[nodiscard]] Node& back() const { return top_[-1]; }
  void push_back(const Node& node) { top_ = push_at(top_, node); }
  void pop_back() { --top_; }

  /// For a caller that keeps the top: returns the new one. Until `set_end`, `begin` is the only
  /// other member that may be used.
  [[nodiscard, gnu::always_inline]] Node* push_at(Node* top, const Node& node) {
    if (top == limit_) [[unlikely]] {
      top = grow();
      if (top == nullptr) throw_bad_alloc();
    }
    std::construct_at(top, node);
    return top + 1;
  }
  void set_end(Node* top) { top_ = top; }

 private:
  [[noreturn, gnu::noinline]] static void throw_bad_alloc() { throw std::bad_alloc(); }

  // Doubles a full stack and returns its top, or null if there is no memory. Around a call that
  // could either throw or return, GCC would keep most of a loop's variables in memory.
  [[gnu::noinline, gnu::cold]] Node* grow() noexcept {
    const auto count = static_cast<std::size_t>(limit_ - bottom_);
    const std::size_t capacity = std::max<std::size_t>(2 * count, 64);
    Node* larger = nullptr;
    try {
      larger = std::allocator<Node>().allocate(capacity);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
    top_ = std::uninitialized_copy(bottom_, limit_, larger);
    release();
    bottom_ = larger;
    limit_ = larger + capacity;
    return top_;
  }

  void release() {
    if (bottom_ == nullptr) return;
    std::allocator<Node>().deallocate(bottom_, static_cast<std::size_t>(limit_ - bottom_));
  }

  Node* bottom_ = nullptr;
  Node* top_ = nullptr;
  Node* limit_ = nullptr;
};

}  // namespace rivno::detail
