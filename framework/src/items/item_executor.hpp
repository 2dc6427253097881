// The executor of a `map` or a `transform` whose items are isolated, tried again or under
// suspicion.
#pragma once

#include "item_guard.hpp"

namespace rivno::detail {

std::unique_ptr<Executor> make_item_executor(ItemGuard& guard);

}  // namespace rivno::detail
