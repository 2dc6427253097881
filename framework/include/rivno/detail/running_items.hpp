// Which items a thread is computing, so that a message can name them if the item never returns.
#pragma once

#include <cstdint>
#include <rivno/interval.hpp>

namespace rivno::detail {

/// Empty unless the thread is inside `for_each_item`.
inline thread_local Interval running_items;

/// Calls `body(i)` for each item. A long piece has quick items, and they are not noted one by one,
/// which would keep the loop from being vectorised.
template <class Body>
[[gnu::always_inline]] inline void for_each_item(Interval piece, const Body& body) {
  constexpr std::uint64_t most_noted = 16;
  const bool one_by_one = piece.size() <= most_noted;
  for (std::int64_t begin = piece.begin; begin < piece.end;) {
    const std::int64_t end = one_by_one ? begin + 1 : piece.end;
    running_items = {begin, end};
    for (std::int64_t i = begin; i < end; ++i) body(i);
    begin = end;
  }
  running_items = {};
}

}  // namespace rivno::detail
