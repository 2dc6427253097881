// The result of a submitted task, which may not be there yet.
#pragma once

#include <concepts>
#include <memory>
#include <rivno/detail/opaque.hpp>
#include <utility>

namespace rivno {

namespace detail {
struct Promise;
}

/// A future of any result type, as in a list of dependencies. Copies share one task, and none of
/// their calls is collective. The task runs whether or not any copy is kept.
class AnyFuture {
 public:
  /// It holds no task, and its calls throw `Error`.
  AnyFuture() = default;
  AnyFuture(const AnyFuture&) = default;
  AnyFuture(AnyFuture&&) = default;
  AnyFuture& operator=(const AnyFuture&) = default;
  AnyFuture& operator=(AnyFuture&&) = default;
  /// Waits only while an exception unwinds the stack, which may free what the task refers to.
  ~AnyFuture();

  /// Whether the task has ended on this rank, well or badly. Ranks may differ for a while.
  [[nodiscard]] bool ready() const;
  /// Returns when it has. The task's failure is not thrown.
  void wait() const;

 protected:
  explicit AnyFuture(std::shared_ptr<detail::Promise> promise) : promise_(std::move(promise)) {}
  [[nodiscard]] const detail::Opaque& result() const;

 private:
  friend class Runtime;

  std::shared_ptr<detail::Promise> promise_;
};

template <class R>
class Future : public AnyFuture {
 public:
  Future() = default;

  /// Waits, and gives the result or throws the task's `Error`. It can be called again.
  const R& get() const& { return result().template as<R>(); }
  /// A copy, since a reference would not outlive a temporary future.
  R get() const&&
    requires std::copy_constructible<R>
  {
    return result().template as<R>();
  }
  void get() const&&
    requires(!std::copy_constructible<R>)
  = delete;

 private:
  friend class Runtime;
  explicit Future(std::shared_ptr<detail::Promise> promise) : AnyFuture(std::move(promise)) {}
};

}  // namespace rivno
