#include "running_piece.hpp"

#include <utility>

namespace rivno::detail {
namespace {

// The worker may be writing it, which gives at worst a wrong name for one look.
[[gnu::no_sanitize("thread")]] Interval peek(const volatile Interval& items) {
  return {items.begin, items.end};
}

}  // namespace

std::optional<RunningPiece::Sighting> RunningPiece::look(double now) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t steps = steps_;
  if (std::exchange(seen_steps_, steps) != steps || steps % 2 == 0) {
    is_watched_ = false;
    seen_ = {{}, now};
    return std::nullopt;
  }
  if (!is_watched_.exchange(true)) return std::nullopt;
  const Scope& scope = *scope_;
  std::string name = scope.is_walk_
                         ? "a node at or after " + scope.work_.name_items(scope.piece_, {})
                         : scope.work_.name_items(scope.piece_, peek(scope.items_));
  // The piece has gone on to another item.
  if (!seen_.name.empty() && seen_.name != name) seen_.since = now;
  seen_.name = std::move(name);
  return seen_;
}

}  // namespace rivno::detail
