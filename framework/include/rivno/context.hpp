// The optional last parameter of `compute`.
#pragma once

#include <concepts>
#include <rivno/array.hpp>
#include <rivno/detail/atomic_shared_state.hpp>
#include <rivno/file.hpp>
#include <rivno/split_path.hpp>
#include <span>

namespace rivno {

namespace detail {
class Executor;
class Work;
}  // namespace detail

/// Where and on what `compute` is running. Valid for that one call.
class Context {
 public:
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  /// From 0 to the rank's workers less one. No two calls at once have the same.
  [[nodiscard]] int worker() const { return worker_; }
  [[nodiscard]] SplitPath path() const { return path_; }

  /// The best value that this rank knows of, or the start of the task's `bound()`.
  [[nodiscard]] double bound() const { return shared_->bound(); }
  /// True if `value` beats the bound, and so is the bound from now on. This call of `compute` must
  /// then return the solution that has the value, or a better one.
  bool improve(double value) { return offer(value, true); }
  template <std::integral Whole>
  bool improve(Whole value) {
    constexpr long double exact = 0x1p53;
    const auto wide = static_cast<long double>(value);
    return offer(static_cast<double>(value), -exact <= wide && wide <= exact);
  }

  /// Ends the run early. Pieces that are running, this one too, still count.
  void stop() { shared_->stop(Stop::task); }
  /// The run is stopped or has failed, so a long piece may return what it has.
  [[nodiscard]] bool stopping() const { return shared_->wants_no_more(); }

  // The ranges that the task's `needs` gave for this piece. Where it made the same call on one
  // array several times, `nth` counts them from 0.
  template <class T, std::size_t D>
  [[nodiscard]] View<const T, D> reads(const Array<T, D>& array, int nth = 0) const {
    return View<const T, D>(find(*array.source_, detail::Access::read, nth));
  }
  [[nodiscard]] View<const char> reads(const File& file, int nth = 0) const {
    return View<const char>(find(*file.source_, detail::Access::read, nth));
  }
  template <class T, std::size_t D>
  [[nodiscard]] View<T, D> writes(const Array<T, D>& array, int nth = 0) const {
    return View<T, D>(find(*array.source_, detail::Access::write, nth));
  }
  template <class T, std::size_t D>
  [[nodiscard]] View<T, D> updates(const Array<T, D>& array, int nth = 0) const {
    return View<T, D>(find(*array.source_, detail::Access::update, nth));
  }

 private:
  friend class detail::Executor;
  friend class detail::Work;
  Context() = default;

  bool offer(double value, bool is_exact);

  [[nodiscard]] detail::Patch find(const detail::Source& source, detail::Access access,
                                   int nth) const;

  std::span<const detail::Binding> bindings_;
  detail::AtomicSharedState* shared_ = nullptr;
  double best_offered_ = detail::no_score;
  int rank_ = 0;
  int worker_ = 0;
  SplitPath path_;
};

}  // namespace rivno
