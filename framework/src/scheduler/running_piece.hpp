// Lets a watchdog name the piece that a worker is stuck in. A worker pays a few plain stores.
#pragma once

#include <atomic>
#include <boost/core/noncopyable.hpp>
#include <mutex>
#include <optional>
#include <rivno/detail/running_items.hpp>
#include <rivno/detail/work.hpp>
#include <string>
#include <utility>

namespace rivno::detail {

/// One worker's.
class alignas(64) RunningPiece {
 public:
  /// While one lasts, the worker computes the piece, or walks the tree from it.
  class Scope : boost::noncopyable {
   public:
    Scope(RunningPiece& slot, const Work& work, const Piece& piece, bool is_walk = false)
        : slot_(slot), work_(work), piece_(piece), is_walk_(is_walk) {
      outer_ = std::exchange(innermost_, this);
      slot.scope_.store(this, std::memory_order_relaxed);
      slot.advance();
    }
    ~Scope() {
      innermost_ = outer_;
      slot_.advance();
      if (slot_.is_watched_.load(std::memory_order_acquire))
        const std::lock_guard read(slot_.mutex_);
    }

    /// Null unless this thread is inside one.
    static const Scope* of_this_thread() { return innermost_; }
    /// Such as "item 70". It gives the items, where they are known, and does not allocate.
    Interval write_name(FixedText& name) const;
    [[nodiscard]] bool has_rows() const { return work_.start == Start::streamed_root; }

   private:
    static inline constinit thread_local const Scope* innermost_ = nullptr;
    const Scope* outer_;
    RunningPiece& slot_;
    const Work& work_;
    const Piece& piece_;
    const Interval& items_ = running_items;
    bool is_walk_;
  };

  struct Sighting {
    /// Such as "item 70".
    std::string name;
    double since = 0;
  };
  /// For one other thread, milliseconds apart. It names a piece from the third look that finds it.
  std::optional<Sighting> look(double now);

 private:
  void advance() {
    steps_.store(steps_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  // The worker writes these two. `steps_` is odd inside a scope.
  std::atomic<std::uint64_t> steps_ = 0;
  std::atomic<const Scope*> scope_ = nullptr;
  /// Set one look before the piece is read. By then a worker that has missed it is seen to have
  /// left, so the worker needs no fence.
  std::atomic<bool> is_watched_ = false;
  /// Held while the piece is read.
  std::mutex mutex_;
  // The looking thread's own.
  std::uint64_t seen_steps_ = 0;
  Sighting seen_;
};

}  // namespace rivno::detail
