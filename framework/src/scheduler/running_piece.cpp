#include "running_piece.hpp"

#include <utility>

#include "base/fixed_text.hpp"

namespace rivno::detail {
namespace {

// The worker may be writing it, which gives at worst a wrong name for one look.
[[gnu::no_sanitize("thread")]] Interval peek(const volatile Interval& items) {
  return {items.begin, items.end};
}

}  // namespace

Interval RunningPiece::Scope::write_name(FixedText& name) const {
  const Interval items = is_walk_ ? Interval{} : peek(items_);
  if (is_walk_) name.add("a node at or after ");
  work_.write_name(name, piece_, items);
  return items;
}

std::optional<RunningPiece::Sighting> RunningPiece::look(double now) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t steps = steps_;
  if (std::exchange(seen_steps_, steps) != steps || steps % 2 == 0) {
    is_watched_ = false;
    seen_ = {{}, now};
    return std::nullopt;
  }
  if (!is_watched_.exchange(true)) return std::nullopt;
  FixedText name;
  scope_.load()->write_name(name);
  // The piece has gone on to another item.
  if (!seen_.name.empty() && seen_.name != name.view()) seen_.since = now;
  seen_.name = name.text();
  return seen_;
}

}  // namespace rivno::detail
