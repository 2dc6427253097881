// Which items a thread is computing, so that a message can name them if the item never returns.
#pragma once

#include <atomic>
#include <cstdint>
#include <rivno/interval.hpp>

namespace rivno::detail {

/// Empty unless the thread is inside `for_each_item`.
inline thread_local Interval running_items;

/// The fences keep the compiler from dropping or moving a store that only a signal handler reads.
[[gnu::always_inline]] inline void note_running(Interval items) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  running_items = items;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

/// Calls `body(i)` for each item. A piece of over `MostNoted` has quick items, and they are not
/// noted one by one, which would keep the loop from being vectorised.
template <std::uint64_t MostNoted = 16, class Body>
[[gnu::always_inline]] inline void for_each_item(Interval piece, const Body& body) {
  const bool one_by_one = piece.size() <= MostNoted;
  for (std::int64_t begin = piece.begin; begin < piece.end;) {
    const std::int64_t end = one_by_one ? begin + 1 : piece.end;
    note_running({begin, end});
    for (std::int64_t i = begin; i < end; ++i) body(i);
    begin = end;
  }
  note_running({});
}

}  // namespace rivno::detail
